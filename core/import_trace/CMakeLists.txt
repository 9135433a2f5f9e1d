xferprof_library(import_trace USES import merge waveform)
