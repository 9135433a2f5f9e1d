# The tests here cross-compile these themselves. This only keeps them compiling, and known to the linter.
add_library(platform_stand_ins OBJECT driver.cpp npu_driver.cpp opencl_writes.cpp small_xrt.cpp)
set_target_properties(platform_stand_ins PROPERTIES UNITY_BUILD OFF)
target_link_libraries(platform_stand_ins PRIVATE xferprof_options xrt_host)
