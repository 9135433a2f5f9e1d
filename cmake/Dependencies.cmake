# Libraries used outside the profiled process. `scripts/setup` installs them on Debian.
find_package(SQLite3 3.31 REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
