xferprof_library(merge USES open_trace)
