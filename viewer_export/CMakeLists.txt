find_package(ZLIB REQUIRED)
xferprof_library(viewer_export USES analysis waveform LIBRARIES nlohmann_json::nlohmann_json ZLIB::ZLIB
                 ${XFERPROF_CSV_LIBRARY} resolv)
xferprof_headers(xferprof_viewer_export csv.h protozero)

# A page that is one file has nowhere to import modules from.
find_program(XFERPROF_ESBUILD esbuild REQUIRED NO_CMAKE_FIND_ROOT_PATH)
file(GLOB viewer_modules CONFIGURE_DEPENDS viewer/*.js)
set(viewer_script ${CMAKE_CURRENT_BINARY_DIR}/viewer.js)
add_custom_command(
  OUTPUT ${viewer_script}
  COMMAND ${XFERPROF_ESBUILD} main.js --bundle --format=esm --log-level=warning --outfile=${viewer_script}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/viewer
  DEPENDS ${viewer_modules}
  VERBATIM)
file(GLOB viewer_files CONFIGURE_DEPENDS viewer/*.css viewer/*.html)
xferprof_embed(xferprof_viewer_export viewer_files ${viewer_files} ${viewer_script})

xferprof_list(xferprof_viewer_export phrases wording/phrases)
file(GLOB rewrite_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/rewrites/*.c ${PROJECT_SOURCE_DIR}/examples/rewrites/*.cpp
     ${PROJECT_SOURCE_DIR}/examples/rewrites/*.py)
xferprof_embed(xferprof_viewer_export rewrite_files ${rewrite_files})
