# Has Vivado's xsim write the signals that xferprof reads to a VCD. NOT YET RUN ON XSIM.
#
# Link the xclbin with `v++ -g`, without which xsim has no signals to log, and put this in xrt.ini:
#
#   [Emulation]
#   debug_mode=batch
#   user_pre_sim_script=/FULL/PATH/open_vcd.tcl
#   user_post_sim_script=/FULL/PATH/close_vcd.tcl
#
# XFERPROF_VCD in the host's environment names the file. Give a full path: xsim runs in a folder of its own.

namespace eval xferprof {
  # Data and addresses are left out, as they would be most of the file. WSTRB gives a port's width, and
  # only a port without that needs its RDATA.
  variable wanted {(?i)^(ap_(clk|start|done|idle|ready|continue|(ext|str|int)_blocking_n)|a?clk|clock|.*_(a[rw](valid|ready|len|size)|[rwb](valid|ready)|wstrb))$}

  proc signals_in {scope} {
    variable wanted
    set signals {}
    set all [get_objects -quiet $scope/*]
    foreach signal $all {
      set has_no_strobes [expr {[regexp {(?i)^(.*)_rdata$} $signal -> port] &&
                                [lsearch -exact -nocase $all ${port}_wstrb] < 0}]
      if {$has_no_strobes || [regexp $wanted [file tail $signal]]} { lappend signals $signal }
    }
    return $signals
  }

  # A kernel is an outermost scope with an ap_start. The scope round it has the CU's name and its ports.
  proc kernel_signals_below {scope} {
    set signals {}
    foreach inner [get_scopes -quiet $scope/*] {
      if {[llength [get_objects -quiet $inner/ap_start]] == 0} {
        set signals [concat $signals [kernel_signals_below $inner]]
        continue
      }
      set signals [concat $signals [signals_in $inner]]
      if {[file tail $inner] eq "inst"} { set signals [concat $signals [signals_in $scope]] }
    }
    return $signals
  }

  proc open {} {
    set path [expr {[info exists ::env(XFERPROF_VCD)] ? $::env(XFERPROF_VCD) : "sim.vcd"}]
    set signals [kernel_signals_below ""]
    if {[llength $signals] == 0} { error "no kernel has an ap_start that xsim can log; link with v++ -g" }
    open_vcd $path
    log_vcd $signals
    puts "xferprof: logging [llength $signals] signals to [file normalize $path]"
  }
}

# An error here would end the simulator, and leave the host waiting for ever.
if {[catch xferprof::open cause]} { puts "xferprof: no waveform: $cause" }
