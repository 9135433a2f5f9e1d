xferprof_host(serial serial.cpp)
xferprof_host(double_buffered double_buffered.cpp)

find_library(OPENCL_LOADER OpenCL REQUIRED)
xferprof_host(rewrites_xrt rewrites/xrt.cpp)
xferprof_host(rewrites_xrt_c rewrites/xrt_c.c)
xferprof_host(rewrites_opencl rewrites/opencl.c)
target_link_libraries(rewrites_opencl PRIVATE ${OPENCL_LOADER})
xferprof_host(rewrites_host_thread rewrites/host_thread.cpp)
