xferprof_library(capture USES journal interpose LIBRARIES Threads::Threads)
xferprof_headers(xferprof_capture xxhash.h)
target_include_directories(xferprof_capture PUBLIC include)

# The annotation header, for find_package(xferprof).
add_library(xferprof_annotate INTERFACE)
set_target_properties(xferprof_annotate PROPERTIES EXPORT_NAME annotate)
target_include_directories(xferprof_annotate INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:include>)
install(DIRECTORY include/xferprof DESTINATION include)
install(TARGETS xferprof_annotate EXPORT xferprof)
install(EXPORT xferprof NAMESPACE xferprof:: FILE xferprofConfig.cmake DESTINATION share/cmake/xferprof)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(xferprofConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/xferprofConfigVersion.cmake DESTINATION share/cmake/xferprof)
