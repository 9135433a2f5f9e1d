# Programs that write made-up traces, for tests and benchmarks. They land in build/tests/synthetic.
foreach(name synthetic_trace sample_trace finalise_cost)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE xferprof_analysis)
endforeach()
