xferprof_library(analysis USES store)
