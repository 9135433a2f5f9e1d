find_package(ZLIB REQUIRED)
xferprof_library(viewer_export USES analysis waveform LIBRARIES nlohmann_json::nlohmann_json ZLIB::ZLIB)
xferprof_headers(xferprof_viewer_export protozero)

file(GLOB viewer_files CONFIGURE_DEPENDS viewer/*.js viewer/*.css viewer/*.html)
xferprof_embed(xferprof_viewer_export viewer_files ${viewer_files})

xferprof_list(xferprof_viewer_export phrases wording/phrases)
file(GLOB rewrite_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/rewrites/*.c ${PROJECT_SOURCE_DIR}/examples/rewrites/*.cpp
     ${PROJECT_SOURCE_DIR}/examples/rewrites/*.py)
xferprof_embed(xferprof_viewer_export rewrite_files ${rewrite_files})
