// OpenCL hosts that use what lies outside the core's transfers and kernels.
#include "tests/hosts/opencl_setup.h"

// After the OpenCL version has been chosen.
#include <CL/cl_ext.h>

namespace {

constexpr int kElements = 1024;
constexpr size_t kBytes = kElements * sizeof(int);

void* look_up(const Setup& cl, const char* name) {
  cl_platform_id platform = nullptr;
  OK(clGetDeviceInfo(cl.device, CL_DEVICE_PLATFORM, sizeof(void*), &platform, nullptr));
  void* function = clGetExtensionFunctionAddressForPlatform(platform, name);
  REQUIRE(function != nullptr);
  return function;
}
#define EXTENSION(name) reinterpret_cast<name##_fn>(look_up(cl, #name))

// It is refused, and the host must hear of that.
void looked_up() {
  const Setup cl;
  const auto acquire = reinterpret_cast<cl_int (*)(void*, cl_uint, void*, cl_uint, void*, void*)>(
      look_up(cl, "clEnqueueAcquireEGLObjectsKHR"));
  for (int i = 0; i < option("calls", 0); ++i)
    REQUIRE(acquire(nullptr, 0, nullptr, 0, nullptr, nullptr) == CL_INVALID_COMMAND_QUEUE);
}

void native_kernel() {
  const Setup cl;
  static bool ran = false;
  OK(clEnqueueNativeKernel(
      cl.queue, [](void*) { ran = true; }, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr));
  OK(clFinish(cl.queue));
  REQUIRE(ran);
}

void command_buffer() {
  const Setup cl;
  const cl_mem buffers[] = {cl.buffer(kBytes), cl.buffer(kBytes), cl.buffer(kBytes)};
  cl.set_arguments(buffers, kElements);
  cl_command_buffer_khr commands = EXTENSION(clCreateCommandBufferKHR)(1, &cl.queue, nullptr, nullptr);
  const int three = 3;
  const size_t one = 1;
  OK(EXTENSION(clCommandFillBufferKHR)(commands, nullptr, buffers[0], &three, sizeof three, 0, kBytes, 0,
                                       nullptr, nullptr, nullptr));
  OK(EXTENSION(clCommandCopyBufferKHR)(commands, nullptr, buffers[0], buffers[1], 0, 16, 100, 0, nullptr,
                                       nullptr, nullptr));
  OK(EXTENSION(clCommandNDRangeKernelKHR)(commands, nullptr, nullptr, cl.kernel, 1, nullptr, &one, nullptr, 0,
                                          nullptr, nullptr, nullptr));
  OK(EXTENSION(clFinalizeCommandBufferKHR)(commands));
  for (int i = 0; i < 3; ++i) {
    OK(EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, commands, 0, nullptr, nullptr));
    OK(clFinish(cl.queue));
  }
  int sum = 0;
  OK(clEnqueueReadBuffer(cl.queue, buffers[2], CL_TRUE, 16, sizeof sum, &sum, 0, nullptr, nullptr));
  REQUIRE(sum == 6);
}

// It needs Intel's runtime.
void usm() {
  const Setup cl;
  const auto copy = EXTENSION(clEnqueueMemcpyINTEL);
  auto* pinned = static_cast<int*>(EXTENSION(clHostMemAllocINTEL)(cl.context, nullptr, kBytes, 0, nullptr));
  auto* in = static_cast<int*>(
      EXTENSION(clDeviceMemAllocINTEL)(cl.context, cl.device, nullptr, 2 * kBytes, 0, nullptr));
  auto* out =
      static_cast<int*>(EXTENSION(clSharedMemAllocINTEL)(cl.context, cl.device, nullptr, kBytes, 0, nullptr));
  std::vector<int> plain(kElements, 1);
  const int two = 2;
  OK(copy(cl.queue, CL_TRUE, pinned, plain.data(), kBytes, 0, nullptr, nullptr));
  OK(copy(cl.queue, CL_FALSE, in, pinned, kBytes, 0, nullptr, nullptr));
  OK(EXTENSION(clEnqueueMemFillINTEL)(cl.queue, in + kElements, &two, sizeof two, kBytes, 0, nullptr,
                                      nullptr));
  OK(EXTENSION(clEnqueueMemsetINTEL)(cl.queue, out, 0, 64, 0, nullptr, nullptr));
  OK(EXTENSION(clEnqueueMigrateMemINTEL)(cl.queue, out, 128, CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr,
                                         nullptr));
  const int* arguments[] = {in, in + kElements, out};
  for (cl_uint i = 0; i < 3; ++i) OK(EXTENSION(clSetKernelArgMemPointerINTEL)(cl.kernel, i, arguments[i]));
  OK(clSetKernelArg(cl.kernel, 3, sizeof kElements, &kElements));
  OK(clEnqueueTask(cl.queue, cl.kernel, 0, nullptr, nullptr));
  OK(copy(cl.queue, CL_FALSE, in + 1, out, 100, 0, nullptr, nullptr));
  OK(copy(cl.queue, CL_TRUE, plain.data(), in + 2, 40, 0, nullptr, nullptr));
  REQUIRE(plain[0] == 3);
  for (int* pointer : {pinned, in, out}) OK(EXTENSION(clMemBlockingFreeINTEL)(cl.context, pointer));
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"looked_up", looked_up},
                       {"native_kernel", native_kernel},
                       {"command_buffer", command_buffer},
                       {"usm", usm}});
}
