xferprof_library(recording USES observe ingest import analysis LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
xferprof_headers(xferprof_recording CL)
