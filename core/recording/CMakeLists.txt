xferprof_library(recording USES ingest import analysis)
target_link_libraries(xferprof_recording PRIVATE ${CMAKE_DL_LIBS})
