# A user's project, which the tests build against an installed xferprof.
cmake_minimum_required(VERSION 3.18)
project(consumer C)
find_package(xferprof 0.1 REQUIRED)
add_executable(consumer consumer.c)
target_link_libraries(consumer PRIVATE xferprof::annotate)
