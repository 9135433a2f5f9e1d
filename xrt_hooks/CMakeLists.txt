xferprof_library(xrt_hooks USES capture)
