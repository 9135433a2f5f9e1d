# Writes out the VCD that open_vcd.tcl began. NOT YET RUN ON XSIM.
if {[catch close_vcd cause]} { puts "xferprof: no waveform: $cause" }
