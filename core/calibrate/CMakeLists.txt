xferprof_library(calibrate USES analysis ingest LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
xferprof_headers(xferprof_calibrate CL)
