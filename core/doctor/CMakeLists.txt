xferprof_library(doctor USES recording)
target_link_libraries(xferprof_doctor PRIVATE ${CMAKE_DL_LIBS})
