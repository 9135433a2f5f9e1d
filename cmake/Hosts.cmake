# For the examples and the tests' host programs, which use the real XRT and OpenCL and know nothing of xferprof.
find_library(XRT_COREUTIL xrt_coreutil REQUIRED)
find_path(XRT_INCLUDE ert.h PATH_SUFFIXES xrt REQUIRED)
add_library(xrt_host INTERFACE)
target_include_directories(xrt_host SYSTEM INTERFACE ${XRT_INCLUDE})
target_compile_options(xrt_host INTERFACE -Wno-deprecated-declarations)
target_link_libraries(xrt_host INTERFACE ${XRT_COREUTIL} uuid Threads::Threads)

# xferprof_host(NAME source...) makes build/hosts/NAME.
function(xferprof_host name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/hosts UNITY_BUILD OFF)
  target_compile_options(${name} PRIVATE -g -O2)
  target_link_libraries(${name} PRIVATE xferprof_options xferprof_annotate xrt_host)
  target_link_options(${name} PRIVATE -Wl,--as-needed)
  add_dependencies(${name} card)
endfunction()
