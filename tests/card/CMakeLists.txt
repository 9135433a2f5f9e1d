# The software card: a shim that XRT loads in place of the driver's. build/card is an XILINX_XRT prefix.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_library(XRT_SWEMU_ARCHIVE libxrt_swemu.a REQUIRED)
find_library(XRT_HWEMU_ARCHIVE libxrt_hwemu.a REQUIRED)
find_library(XRT_HWEMU xrt_hwemu REQUIRED)
find_library(XRT_NOOP xrt_noop REQUIRED)
set(prefix ${PROJECT_BINARY_DIR}/card)

# XRT's own glue between its C++ classes and the xcl functions, from Debian's static libraries.
set(glue device_swemu.cxx.o system_swemu.cxx.o device_pcie.cpp.o system_pcie.cpp.o)
add_custom_command(OUTPUT ${glue} aie_stubs.cpp.o COMMAND ${CMAKE_AR} x ${XRT_SWEMU_ARCHIVE} ${glue}
                   COMMAND ${CMAKE_AR} x ${XRT_HWEMU_ARCHIVE} aie_stubs.cpp.o)

add_library(card SHARED card.cpp compute_unit.cpp design.cpp rules.cpp shim.cpp timing.cpp ${glue}
            aie_stubs.cpp.o)
set_target_properties(card PROPERTIES OUTPUT_NAME xrt_core SOVERSION 2 LIBRARY_OUTPUT_DIRECTORY ${prefix}/lib)
target_compile_options(card PRIVATE -O2 -ftree-vectorize)
target_link_libraries(card PRIVATE xferprof_options xrt_host pugixml::pugixml)
target_link_options(card PRIVATE -Wl,-Bsymbolic -Wl,-z,nodelete)

file(MAKE_DIRECTORY ${prefix}/lib)
foreach(suffix so so.2)
  file(CREATE_LINK ${XRT_HWEMU} ${prefix}/lib/libxrt_hwemu.${suffix} SYMBOLIC)
  file(CREATE_LINK ${XRT_NOOP} ${prefix}/lib/libxrt_noop.${suffix} SYMBOLIC)
endforeach()
file(CREATE_LINK ${XRT_INCLUDE} ${prefix}/include SYMBOLIC)
file(WRITE ${prefix}/version.json "{\"BUILD_VERSION\": \"2.13.466\"}\n")
file(WRITE ${prefix}/icd/xilinx.icd "libxilinxopencl.so.2\n")

file(GLOB simulator CONFIGURE_DEPENDS ../simulator/*.py)
add_custom_command(OUTPUT ${prefix}/basic.xclbin COMMAND Python3::Interpreter -B -m card.xclbins ${prefix}
                   WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests
                   DEPENDS xclbins.py npu_files.py ${simulator})
add_custom_target(xclbins DEPENDS ${prefix}/basic.xclbin)
add_dependencies(card xclbins)
