xferprof_library(interpose LIBRARIES ${CMAKE_DL_LIBS})
# It must end in a jump, whatever the build type: see the file.
set_source_files_properties(dlsym_hook.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS "-O2;-foptimize-sibling-calls;-fno-sanitize=all")
