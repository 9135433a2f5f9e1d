xferprof_host(serial serial.cpp)
xferprof_host(double_buffered double_buffered.cpp)
