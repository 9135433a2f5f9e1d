#include "core/recording/driver_probe.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "core/journal/clock.h"

// The loader is opened only here, so xferprof needs none.
#define CL_CALL(name) function_in_loader<decltype(name)>(#name)

namespace xferprof {
namespace {

// From here to measure_in_child(), the code runs in the probe's process, and gives up by ending that.
void require(bool condition) {
  if (!condition) _exit(1);
}

template <class Function>
Function* function_in_loader(const char* name) {
  static void* const loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  void* const address = loader != nullptr ? dlsym(loader, name) : nullptr;
  require(address != nullptr);
  return reinterpret_cast<Function*>(address);
}

cl_device_id device_named(const std::string& wanted) {
  constexpr cl_uint kMost = 64;
  cl_platform_id platforms[kMost];
  cl_uint platform_count = 0;
  require(CL_CALL(clGetPlatformIDs)(kMost, platforms, &platform_count) == CL_SUCCESS);
  for (cl_uint p = 0; p < std::min(platform_count, kMost); ++p) {
    cl_device_id devices[kMost];
    cl_uint count = 0;
    CL_CALL(clGetDeviceIDs)(platforms[p], CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU, kMost, devices, &count);
    for (cl_uint d = 0; d < std::min(count, kMost); ++d) {
      char name[1024] = "";
      CL_CALL(clGetDeviceInfo)(devices[d], CL_DEVICE_NAME, sizeof name - 1, name, nullptr);
      if (name == wanted) return devices[d];
    }
  }
  _exit(1);
}

enum Asking { kNothing, kProfiling, kEvents, kAskings };

// A write from pinned memory, a kernel, a read and a wait.
class ProbeLoop {
 public:
  explicit ProbeLoop(cl_device_id device) {
    cl_context context = CL_CALL(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, nullptr);
    require(context != nullptr);
    const char* source = "kernel void probe(global uint* data) { data[get_global_id(0)] += 1; }";
    cl_program program = CL_CALL(clCreateProgramWithSource)(context, 1, &source, nullptr, nullptr);
    require(CL_CALL(clBuildProgram)(program, 1, &device, "", nullptr, nullptr) == CL_SUCCESS);
    kernel_ = CL_CALL(clCreateKernel)(program, "probe", nullptr);
    plain_ = CL_CALL(clCreateCommandQueue)(context, device, 0, nullptr);
    profiled_ = CL_CALL(clCreateCommandQueue)(context, device, CL_QUEUE_PROFILING_ENABLE, nullptr);
    buffer_ = CL_CALL(clCreateBuffer)(context, CL_MEM_READ_WRITE, kBytes, nullptr, nullptr);
    cl_mem pinned = CL_CALL(clCreateBuffer)(context, CL_MEM_ALLOC_HOST_PTR, kBytes, nullptr, nullptr);
    memory_ = CL_CALL(clEnqueueMapBuffer)(plain_, pinned, CL_TRUE, CL_MAP_WRITE, 0, kBytes, 0, nullptr,
                                          nullptr, nullptr);
    require(memory_ != nullptr && profiled_ != nullptr &&
            CL_CALL(clSetKernelArg)(kernel_, 0, sizeof(void*), &buffer_) == CL_SUCCESS);
  }

  Ns command_ns(Asking asking) const {
    constexpr int kIterations = 60;
    Ns times_ns[kIterations];
    for (Ns& time_ns : times_ns) {
      const Ns start_ns = journal::now_ns();
      iterate(asking);
      time_ns = journal::now_ns() - start_ns;
    }
    std::sort(std::begin(times_ns), std::end(times_ns));
    return times_ns[kIterations / 2] / kCommands;
  }

 private:
  static constexpr size_t kBytes = 65536;
  static constexpr int kCommands = 3;

  void iterate(Asking asking) const {
    cl_command_queue queue = asking == kNothing ? plain_ : profiled_;
    cl_event events[kCommands] = {};
    const auto event = [&](int command) { return asking >= kEvents ? &events[command] : nullptr; };
    const size_t items = 256;
    require(write_(queue, buffer_, CL_FALSE, 0, kBytes, memory_, 0, nullptr, event(0)) == CL_SUCCESS &&
            start_(queue, kernel_, 1, nullptr, &items, nullptr, 0, nullptr, event(1)) == CL_SUCCESS &&
            read_(queue, buffer_, CL_FALSE, 0, kBytes, memory_, 0, nullptr, event(2)) == CL_SUCCESS &&
            finish_(queue) == CL_SUCCESS);
    if (asking < kEvents) return;
    for (cl_event ended : events) release_(ended);
  }

  decltype(&clEnqueueWriteBuffer) write_ = CL_CALL(clEnqueueWriteBuffer);
  decltype(&clEnqueueNDRangeKernel) start_ = CL_CALL(clEnqueueNDRangeKernel);
  decltype(&clEnqueueReadBuffer) read_ = CL_CALL(clEnqueueReadBuffer);
  decltype(&clFinish) finish_ = CL_CALL(clFinish);
  decltype(&clReleaseEvent) release_ = CL_CALL(clReleaseEvent);
  cl_kernel kernel_;
  cl_command_queue plain_;
  cl_command_queue profiled_;
  cl_mem buffer_;
  void* memory_;
};

ingest::DriverCosts measure_driver(const ProbeLoop& loop) {
  constexpr int kRounds = 13;
  // Over asking nothing in the same round, so that a drift of the clocks' speeds cancels out.
  std::array<Ns, kRounds> added_ns[kAskings]{};
  for (int round = 0; round < kRounds; ++round) {
    const Ns plain_ns = loop.command_ns(kNothing);
    for (const Asking asking : {kProfiling, kEvents})
      added_ns[asking][round] = loop.command_ns(asking) - plain_ns;
  }
  for (auto& rounds_ns : added_ns) std::sort(rounds_ns.begin(), rounds_ns.end());
  const auto& all_ns = added_ns[kEvents];
  const Ns total_ns = all_ns[kRounds / 2];
  // The middle half of the rounds must agree.
  require(total_ns > 0 && all_ns[kRounds * 3 / 4] - all_ns[kRounds / 4] < total_ns / 2);
  const Ns profiling_ns = std::clamp<Ns>(added_ns[kProfiling][kRounds / 2], 0, total_ns);
  return {profiling_ns, total_ns - profiling_ns};
}

[[noreturn]] void measure_in_child(const std::string& device_name, int answer_pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setsid();  // a driver may signal its whole process group
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (descriptor != answer_pipe) dup2(nowhere, descriptor);
  const ingest::DriverCosts costs = measure_driver(ProbeLoop(device_named(device_name)));
  _exit(write(answer_pipe, &costs, sizeof costs) > 0 ? 0 : 1);
}

}  // namespace

std::optional<ingest::DriverCosts> probe_driver(const std::string& device_name) {
  constexpr int kPatienceMs = 5000;
  int answer_pipe[2];
  if (pipe2(answer_pipe, O_CLOEXEC) != 0) return std::nullopt;
  const pid_t child = fork();
  if (child == 0) {
    try {
      measure_in_child(device_name, answer_pipe[1]);
    } catch (...) {
      _exit(1);  // its parent's destructors would remove the trace
    }
  }
  close(answer_pipe[1]);
  pollfd answer{answer_pipe[0], POLLIN, 0};
  ingest::DriverCosts costs{};
  const bool answered =
      poll(&answer, 1, kPatienceMs) > 0 && read(answer_pipe[0], &costs, sizeof costs) == sizeof costs;
  close(answer_pipe[0]);
  if (child > 0) {
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  }
  return answered ? std::optional(costs) : std::nullopt;
}

}  // namespace xferprof
