# Each folder here that has a CMakeLists.txt builds one part of the test bench.
file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER parts EXCLUDE REGEX /card/CMakeLists.txt$)  # the examples need it too
foreach(part IN LISTS parts)
  get_filename_component(folder ${part} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
