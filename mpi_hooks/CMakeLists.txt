xferprof_library(mpi_hooks USES capture)
