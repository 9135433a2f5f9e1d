// An OpenCL context with the vadd kernel: from an xclbin on XRT, and from source if the xclbin is "-".
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <fstream>
#include <iterator>
#include <vector>

#include "tests/hosts/host.h"

#define OK(call) REQUIRE((call) == CL_SUCCESS)

struct Setup {
  explicit Setup(cl_command_queue_properties properties = 0) {
    cl_platform_id platform = nullptr;
    OK(clGetPlatformIDs(1, &platform, nullptr));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, properties, nullptr);
    std::ifstream file(xclbin_path);
    const std::string image{std::istreambuf_iterator<char>(file), {}};
    const size_t bytes = image.size();
    const auto* binary = reinterpret_cast<const unsigned char*>(image.data());
    const char* source =
        "kernel void vadd(global const int* in1, global const int* in2, global int* out, int size) {"
        "  for (int i = 0; i < size; ++i) out[i] = in1[i] + in2[i]; }";
    cl_program program = xclbin_path == "-" ? clCreateProgramWithSource(context, 1, &source, nullptr, nullptr)
                                            : clCreateProgramWithBinary(context, 1, &device, &bytes, &binary,
                                                                        nullptr, nullptr);
    OK(clBuildProgram(program, 1, &device, xclbin_path == "-" ? "-cl-kernel-arg-info" : "", nullptr,
                      nullptr));
    kernel = clCreateKernel(program, "vadd", nullptr);
    REQUIRE(kernel != nullptr);
  }

  cl_mem buffer(size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE, void* data = nullptr) const {
    cl_mem made = clCreateBuffer(context, flags, bytes, data, nullptr);
    REQUIRE(made != nullptr);
    return made;
  }

  void set_arguments(const cl_mem (&buffers)[3], int elements) const {
    for (cl_uint i = 0; i < 3; ++i) OK(clSetKernelArg(kernel, i, sizeof(void*), &buffers[i]));
    OK(clSetKernelArg(kernel, 3, sizeof elements, &elements));
  }

  cl_device_id device = nullptr;
  cl_context context;
  cl_command_queue queue;
  cl_kernel kernel;
};
