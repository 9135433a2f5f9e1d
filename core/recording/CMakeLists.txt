xferprof_library(recording USES import analysis)
