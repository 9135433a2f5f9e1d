// Writes 1 to 4,096 bytes to a buffer and reads it back. It has no kernel, which PoCL would have to link.
#include "tests/hosts/opencl_setup.h"

int main() {
  constexpr size_t kBytes = 4096;
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  OK(clGetPlatformIDs(1, &platform, nullptr));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, kBytes, nullptr, nullptr);
  const std::vector<char> sent(kBytes, 7);
  std::vector<char> received(kBytes);
  for (size_t bytes = 1; bytes <= kBytes; ++bytes)
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, bytes, sent.data(), 0, nullptr, nullptr));
  OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, kBytes, received.data(), 0, nullptr, nullptr));
  REQUIRE(received == sent);
}
