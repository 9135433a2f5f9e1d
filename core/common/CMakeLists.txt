xferprof_library(common LIBRARIES ${XFERPROF_FMT})
xferprof_headers(xferprof_common utf8cpp)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS XFERPROF_VERSION="${PROJECT_VERSION}")
