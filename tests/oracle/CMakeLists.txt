# The two programs that execute a generated script: on the software card, and in virtual time.
add_executable(oracle_simulation script.cpp seen_ends.cpp simulate.cpp simulated_trace.cpp simulation.cpp
               ../card/rules.cpp ../card/timing.cpp)
target_link_libraries(oracle_simulation PRIVATE xferprof_analysis xferprof_ingest)

string(REPEAT "PLACE,\n" 64 places)
file(CONFIGURE OUTPUT places.inc CONTENT "${places}")
xferprof_host(oracle_host host.cpp script.cpp)
target_include_directories(oracle_host PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# An optimiser would merge the places, which are alike, and turn a wrapper's call into a jump.
target_compile_options(oracle_host PRIVATE -Og)
