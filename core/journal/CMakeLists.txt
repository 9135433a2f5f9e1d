xferprof_library(journal)
