xferprof_library(recording USES ingest import analysis)
