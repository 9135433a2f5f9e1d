# The Verilog testbench, as a library that rtl.py loads into the simulator's Python.
find_package(verilator REQUIRED HINTS /usr/share/verilator)
add_library(rtl_testbench MODULE rtl/testbench.cpp)
set_target_properties(rtl_testbench PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulator)
# It runs for a few thousand cycles, so optimising takes longer than it saves. Python has no sanitizer's runtime.
target_compile_options(rtl_testbench PRIVATE -O0 -fno-sanitize=all)
target_link_options(rtl_testbench PRIVATE -fno-sanitize=all)
target_link_libraries(rtl_testbench PRIVATE Threads::Threads)
verilate(rtl_testbench TRACE TOP_MODULE testbench PREFIX Vtestbench
         SOURCES rtl/testbench.sv rtl/vadd.sv rtl/control_registers.sv rtl/memory_port.sv)
# Verilator's own sources are not ours to lint, and one of them cannot share a compilation.
set_target_properties(rtl_testbench PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
set_source_files_properties(${VERILATOR_ROOT}/include/verilated_vcd_c.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
