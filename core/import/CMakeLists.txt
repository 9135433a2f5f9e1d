xferprof_library(import USES store)
