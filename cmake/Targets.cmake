# Helpers that give every folder the same kind of target.

# The build tree has the layout of an installation, so the command finds its libraries the same way in both.
set(XFERPROF_BIN_DIR bin)
set(XFERPROF_LIB_DIR lib/xferprof)
set(XFERPROF_DATA_DIR share/xferprof)

add_library(xferprof_options INTERFACE)
target_include_directories(xferprof_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(xferprof_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers -Wno-psabi
                       $<$<BOOL:${XFERPROF_WERROR}>:-Werror>)
# On armv7 a function that cannot throw would get no table, and the search for a call's line would end at it.
target_compile_options(xferprof_options INTERFACE $<$<EQUAL:${CMAKE_SIZEOF_VOID_P},4>:-funwind-tables>)
target_compile_definitions(xferprof_options INTERFACE _FILE_OFFSET_BITS=64)

# Fails the configuration if a file includes a folder of the project that its target may not use.
function(xferprof_check_layers target files)
  get_target_property(allowed ${target} XFERPROF_FOLDERS)
  foreach(file IN LISTS files)
    file(STRINGS ${file} lines REGEX "^#include \"(core/[a-z_]+|[a-z]+_hooks|viewer_export|cli|tests)/")
    foreach(line IN LISTS lines)
      string(REGEX MATCH "core/[a-z_]+|[a-z]+_hooks|viewer_export|cli|tests" folder "${line}")
      if(NOT folder IN_LIST allowed)
        message(FATAL_ERROR "${file} includes ${folder}, which ${target} may not use")
      endif()
    endforeach()
  endforeach()
endfunction()

# xferprof_library(NAME [USES name...] [LIBRARIES library...])
# Makes the static library xferprof_NAME of every source in the current folder. USES names the project's
# libraries that it may include, with those that they use.
function(xferprof_library name)
  cmake_parse_arguments(ARG "" "" "USES;LIBRARIES" ${ARGN})
  set(target xferprof_${name})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cpp *.h)
  add_library(${target} STATIC ${files})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX CXX_VISIBILITY_PRESET hidden
                        VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(${target} PUBLIC xferprof_options ${ARG_LIBRARIES})
  file(RELATIVE_PATH folders ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  foreach(used IN LISTS ARG_USES)
    target_link_libraries(${target} PUBLIC xferprof_${used})
    get_target_property(used_folders xferprof_${used} XFERPROF_FOLDERS)
    list(APPEND folders ${used_folders})
  endforeach()
  set_target_properties(${target} PROPERTIES XFERPROF_FOLDERS "${folders}")
  xferprof_check_layers(${target} "${files}")
endfunction()

# xferprof_embed(TARGET FUNCTION file...)
# Compiles files into TARGET. `const std::vector<EmbeddedFile>& xferprof::FUNCTION()` returns them, sorted by
# name; declare it where it is used (see core/common/embedded_file.h).
function(xferprof_embed target function)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.embedded.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DOUTPUT=${output} "-DFILES=${ARGN}"
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${ARGN} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

# xferprof_list(TARGET NAME folder)
# Writes NAME.list for TARGET to include, with a line XFERPROF_EACH(file) for each source of the folder, so that
# adding the file is all that it takes.
function(xferprof_list target name folder)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${folder}/*.cpp)
  list(TRANSFORM sources REPLACE "(.*)\\.cpp" "XFERPROF_EACH(\\1)\n")
  string(CONCAT lines ${sources})
  file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/lists/${name}.list CONTENT "${lines}")
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/lists)
endfunction()

# xferprof_headers(TARGET name...)
# Gives TARGET files or folders of header-only libraries, and nothing else of the folder that holds them: with a
# cross compiler or a sysroot, the rest of /usr/include would be wrong.
function(xferprof_headers target)
  set(links ${PROJECT_BINARY_DIR}/headers)
  file(MAKE_DIRECTORY ${links})
  foreach(name IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER "XFERPROF_FOLDER_OF_${name}" folder)
    find_path(${folder} ${name} PATHS /usr/include NO_CMAKE_FIND_ROOT_PATH REQUIRED)
    file(CREATE_LINK ${${folder}}/${name} ${links}/${name} SYMBOLIC)
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC ${links})
endfunction()
