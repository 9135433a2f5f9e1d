# One GoogleTest program for each folder, named unit_FOLDER and linked with the library xferprof_FOLDER.
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(name IN LISTS entries)
  if(TARGET xferprof_${name})
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
    add_executable(unit_${name} ${sources})
    target_link_libraries(unit_${name} PRIVATE xferprof_${name} GTest::gmock GTest::gtest_main rapidcheck)
    # Optimising test bodies takes longer than running them.
    target_compile_options(unit_${name} PRIVATE -O0)
    target_compile_definitions(unit_${name} PRIVATE XFERPROF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    add_test(NAME unit_${name} COMMAND unit_${name})
  endif()
endforeach()
# Some of its tests read the report as a user does.
target_link_libraries(unit_analysis PRIVATE xferprof_viewer_export)
