file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(xferprof ${sources})
target_link_libraries(xferprof PRIVATE xferprof_import_trace xferprof_doctor xferprof_target xferprof_calibrate
                      xferprof_viewer_export CLI11::CLI11)
set_target_properties(xferprof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${XFERPROF_BIN_DIR})
add_dependencies(xferprof capture_library)
install(TARGETS xferprof DESTINATION ${XFERPROF_BIN_DIR})

# The command describes itself, so the man page and the completions cannot fall behind it.
file(GLOB templates CONFIGURE_DEPENDS manual/*.in)
xferprof_embed(xferprof manual_templates ${templates})
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(TARGET xferprof POST_BUILD COMMAND xferprof --write-manuals ${PROJECT_BINARY_DIR})
  foreach(folder man bash-completion zsh)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder} DESTINATION share)
  endforeach()
endif()
