# The library that is loaded into the host. It carries its own, hidden libstdc++, so that it loads beside any other.
set(exports ${PROJECT_SOURCE_DIR}/core/capture/exports.map)
add_library(capture_library MODULE ${PROJECT_SOURCE_DIR}/core/capture/exports.map)
set_target_properties(capture_library PROPERTIES OUTPUT_NAME xferprof_capture LINKER_LANGUAGE CXX
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${XFERPROF_LIB_DIR} LINK_DEPENDS ${exports})
# Nothing refers to a hook: it is found through its section.
target_link_libraries(capture_library PRIVATE -Wl,--whole-archive xferprof_xrt_hooks xferprof_opencl_hooks
                      xferprof_mpi_hooks xferprof_capture xferprof_interpose xferprof_journal -Wl,--no-whole-archive)
target_link_options(capture_library PRIVATE -static-libstdc++ -Wl,--version-script=${exports} -Wl,-z,nodelete
                    -Wl,-z,now -Wl,--gc-sections -Wl,--as-needed)
install(TARGETS capture_library DESTINATION ${XFERPROF_LIB_DIR})
