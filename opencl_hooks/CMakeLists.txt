xferprof_library(opencl_hooks USES capture)
xferprof_headers(xferprof_opencl_hooks CL)
