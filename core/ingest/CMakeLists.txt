find_path(XFERPROF_DW_INCLUDE elfutils/libdwfl.h REQUIRED)
find_library(XFERPROF_DW_LIBRARY dw REQUIRED)
xferprof_library(ingest USES journal store LIBRARIES pugixml::pugixml ${XFERPROF_DW_LIBRARY})
target_include_directories(xferprof_ingest SYSTEM PRIVATE ${XFERPROF_DW_INCLUDE})
