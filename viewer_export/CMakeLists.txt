find_package(ZLIB REQUIRED)
xferprof_library(viewer_export USES analysis LIBRARIES nlohmann_json::nlohmann_json ZLIB::ZLIB)
xferprof_headers(xferprof_viewer_export protozero)

file(GLOB viewer_files CONFIGURE_DEPENDS viewer/*.js viewer/*.css viewer/*.html)
xferprof_embed(xferprof_viewer_export viewer_files ${viewer_files})
