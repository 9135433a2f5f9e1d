xferprof_library(observe USES journal LIBRARIES ${XFERPROF_DW_LIBRARY})
target_include_directories(xferprof_observe SYSTEM PRIVATE ${XFERPROF_DW_INCLUDE})
