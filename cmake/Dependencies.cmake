# Libraries used outside the profiled process. `scripts/setup` installs them on Debian.
find_package(SQLite3 3.31 REQUIRED)
find_package(fmt REQUIRED)
# From fmt 12.2 on, fmt/core.h has fmt::format only on request.
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
endif()
set(XFERPROF_FMT fmt::fmt CACHE STRING "Or fmt::fmt-header-only, to need no library of it at run time")
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_library(XFERPROF_CSV_LIBRARY csv REQUIRED)
