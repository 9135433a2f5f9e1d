xferprof_library(open_trace USES recording)
