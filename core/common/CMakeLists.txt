xferprof_library(common LIBRARIES ${XFERPROF_FMT})
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS XFERPROF_VERSION="${PROJECT_VERSION}")
