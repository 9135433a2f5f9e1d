// Drives an OpenCL device, which times its own commands.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/calibrate/probe.h"
#include "core/calibrate/runtime_library.h"
#include "core/common/text.h"

#define OPENCL(name)                                                        \
  [] {                                                                      \
    static auto* const function = loader().function<decltype(name)>(#name); \
    return function;                                                        \
  }()
#define OPENCL_CHECKED(name, ...) check_opencl(OPENCL(name)(__VA_ARGS__), #name)

namespace xferprof {
namespace {

const RuntimeLibrary& loader() {
  static const RuntimeLibrary library(
      "libOpenCL.so.1", "install OpenCL's loader, or give --xclbin and --kernel for a card of XRT");
  return library;
}

void check_opencl(cl_int status, const char* function) {
  if (status != CL_SUCCESS) fail("the calibration failed: {} returned {}", function, status);
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

struct FoundDevice {
  cl_device_id id;
  std::string name;
  bool of_xrt;
};

std::vector<FoundDevice> all_devices() {
  constexpr cl_uint kMost = 64;
  std::vector<FoundDevice> found;
  cl_platform_id platforms[kMost];
  cl_uint platform_count = 0;
  if (OPENCL(clGetPlatformIDs)(kMost, platforms, &platform_count) != CL_SUCCESS) return found;
  for (cl_uint platform = 0; platform < std::min(platform_count, kMost); ++platform) {
    char vendor[1024] = "";
    OPENCL(clGetPlatformInfo)(platforms[platform], CL_PLATFORM_NAME, sizeof vendor - 1, vendor, nullptr);
    cl_device_id devices[kMost];
    cl_uint count = 0;
    if (OPENCL(clGetDeviceIDs)(platforms[platform], CL_DEVICE_TYPE_ALL, kMost, devices, &count) != CL_SUCCESS)
      continue;
    for (cl_uint at = 0; at < std::min(count, kMost); ++at) {
      char name[1024] = "";
      OPENCL(clGetDeviceInfo)(devices[at], CL_DEVICE_NAME, sizeof name - 1, name, nullptr);
      found.push_back({devices[at], valid_utf8(name), std::string_view(vendor) == "Xilinx"});
    }
  }
  return found;
}

FoundDevice choose_device(const std::string& wanted) {
  const std::vector<FoundDevice> all = all_devices();
  if (all.empty()) fail("OpenCL has no device here: for a card of XRT, give --xclbin and --kernel");
  std::string choices;
  std::vector<FoundDevice> matches;
  for (size_t at = 0; at < all.size(); ++at) {
    choices += fmt::format("{}{} ({})", at == 0 ? "" : ", ", at, all[at].name);
    if (wanted.empty() || wanted == std::to_string(at) || wanted == all[at].name) matches.push_back(all[at]);
  }
  if (matches.empty()) fail("no OpenCL device is called '{}': there are {}", wanted, choices);
  const auto differs = [&](const FoundDevice& each) { return each.name != matches.front().name; };
  if (std::any_of(matches.begin(), matches.end(), differs))
    fail("OpenCL has several devices: choose one with --device, of {}", choices);
  if (matches.front().of_xrt)
    fail("{} is a card of XRT: give --xclbin and --kernel to calibrate it", matches.front().name);
  return matches.front();
}

class OpenclProbe : public Probe {
 public:
  explicit OpenclProbe(FoundDevice device) : device_(std::move(device)) {
    cl_int status = CL_SUCCESS;
    context_.reset(OPENCL(clCreateContext)(nullptr, 1, &device_.id, nullptr, nullptr, &status));
    check_opencl(status, "clCreateContext");
    for (Way& way : ways_) {
      way.queue.reset(
          OPENCL(clCreateCommandQueue)(context_.get(), device_.id, CL_QUEUE_PROFILING_ENABLE, &status));
      check_opencl(status, "clCreateCommandQueue");
    }
    build_kernel();
  }

  Calibration identity() const override { return {{device_.name}, Api::opencl}; }

  bool allocate(size_t bytes) override {
    bytes_ = bytes;
    return std::all_of(ways_.begin(), ways_.end(),
                       [&](Way& way) { return way.allocate(context_.get(), bytes); });
  }

  TransferTimes transfer(Direction direction, HostMemory memory) override {
    const Ns start_ns = probe_clock_ns();
    const Owned<cl_event> event = enqueue_transfer(direction, memory);
    const Ns call_ns = probe_clock_ns() - start_ns;
    OPENCL_CHECKED(clFinish, way(direction).queue.get());
    return {time_of(event).length_ns(), call_ns};
  }

  Ns transfer_both_ways(HostMemory memory) override {
    const Owned<cl_event> up = enqueue_transfer(Direction::h2d, memory);
    OPENCL_CHECKED(clFlush, way(Direction::h2d).queue.get());
    const Owned<cl_event> down = enqueue_transfer(Direction::d2h, memory);
    for (const Direction direction : {Direction::d2h, Direction::h2d})
      OPENCL_CHECKED(clFinish, way(direction).queue.get());
    const Interval first = time_of(up);
    const Interval second = time_of(down);
    return std::max(first.end_ns, second.end_ns) - std::min(first.start_ns, second.start_ns);
  }

  bool has_kernel() const override { return kernel_ != nullptr; }

  Ns run(int count) override {
    cl_command_queue queue = ways_[0].queue.get();
    std::vector<Owned<cl_event>> events;
    while (static_cast<int>(events.size()) < count) events.push_back(enqueue_run());
    OPENCL_CHECKED(clFinish, queue);
    return time_of(events.back()).end_ns - time_of(events.front()).start_ns;
  }

  // The device's clock is not the host's.
  Ns wake() override { return kUnknown; }

  Handovers handovers() override {
    const Owned<cl_event> up = enqueue_transfer(Direction::h2d, HostMemory::pinned, ways_[0]);
    const Owned<cl_event> run = enqueue_run();
    const Owned<cl_event> down = enqueue_transfer(Direction::d2h, HostMemory::pinned, ways_[0]);
    OPENCL_CHECKED(clFinish, ways_[0].queue.get());
    return {time_of(run).start_ns - time_of(up).end_ns, time_of(down).start_ns - time_of(run).end_ns};
  }

 private:
  // What one direction uses.
  struct Way {
    ~Way() { unmap(); }

    void unmap() {
      if (pinned == nullptr) return;
      OPENCL(clEnqueueUnmapMemObject)(queue.get(), staging.get(), pinned, 0, nullptr, nullptr);
      OPENCL(clFinish)(queue.get());
      pinned = nullptr;
    }

    bool allocate(cl_context context, size_t bytes) {
      unmap();
      buffer.reset(OPENCL(clCreateBuffer)(context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr));
      staging.reset(OPENCL(clCreateBuffer)(context, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, nullptr));
      if (buffer == nullptr || staging == nullptr) return false;
      pinned = OPENCL(clEnqueueMapBuffer)(queue.get(), staging.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                          bytes, 0, nullptr, nullptr, nullptr);
      if (pinned == nullptr) return false;
      std::memset(pinned, 1, bytes);
      pageable.assign(bytes, 1);
      // A driver need not move the bytes of a buffer that was never written.
      return OPENCL(clEnqueueWriteBuffer)(queue.get(), buffer.get(), CL_TRUE, 0, bytes, pinned, 0, nullptr,
                                          nullptr) == CL_SUCCESS;
    }

    Owned<cl_command_queue> queue{nullptr, OPENCL(clReleaseCommandQueue)};
    Owned<cl_mem> buffer{nullptr, OPENCL(clReleaseMemObject)};
    Owned<cl_mem> staging{nullptr, OPENCL(clReleaseMemObject)};
    void* pinned = nullptr;
    std::vector<char> pageable;
  };

  Way& way(Direction direction) { return ways_[direction == Direction::h2d ? 0 : 1]; }

  // An FPGA has no compiler here, and then only its link is measured.
  void build_kernel() {
    cl_bool compiles = CL_FALSE;
    OPENCL(clGetDeviceInfo)(device_.id, CL_DEVICE_COMPILER_AVAILABLE, sizeof compiles, &compiles, nullptr);
    if (compiles == CL_FALSE) return;
    // An empty kernel would start faster than any that has arguments and touches memory.
    const char* source = "kernel void least(global uint* data) { data[1] = data[0]; }";
    cl_int status = CL_SUCCESS;
    program_.reset(OPENCL(clCreateProgramWithSource)(context_.get(), 1, &source, nullptr, &status));
    check_opencl(status, "clCreateProgramWithSource");
    OPENCL_CHECKED(clBuildProgram, program_.get(), 1, &device_.id, "", nullptr, nullptr);
    kernel_.reset(OPENCL(clCreateKernel)(program_.get(), "least", &status));
    check_opencl(status, "clCreateKernel");
    cl_mem argument =
        OPENCL(clCreateBuffer)(context_.get(), CL_MEM_READ_WRITE, 2 * sizeof(cl_uint), nullptr, &status);
    argument_.reset(argument);
    check_opencl(status, "clCreateBuffer");
    OPENCL_CHECKED(clSetKernelArg, kernel_.get(), 0, sizeof(void*), &argument);
  }

  Owned<cl_event> enqueue_run() {
    const size_t items = 1;
    cl_event event = nullptr;
    OPENCL_CHECKED(clEnqueueNDRangeKernel, ways_[0].queue.get(), kernel_.get(), 1, nullptr, &items, nullptr,
                   0, nullptr, &event);
    return {event, OPENCL(clReleaseEvent)};
  }

  Owned<cl_event> enqueue_transfer(Direction direction, HostMemory memory) {
    return enqueue_transfer(direction, memory, way(direction));
  }

  Owned<cl_event> enqueue_transfer(Direction direction, HostMemory memory, Way& own) {
    void* data = memory == HostMemory::pinned ? own.pinned : own.pageable.data();
    cl_event event = nullptr;
    if (direction == Direction::h2d) {
      OPENCL_CHECKED(clEnqueueWriteBuffer, own.queue.get(), own.buffer.get(), CL_FALSE, 0, bytes_, data, 0,
                     nullptr, &event);
    } else {
      OPENCL_CHECKED(clEnqueueReadBuffer, own.queue.get(), own.buffer.get(), CL_FALSE, 0, bytes_, data, 0,
                     nullptr, &event);
    }
    return {event, OPENCL(clReleaseEvent)};
  }

  Interval time_of(const Owned<cl_event>& event) const {
    cl_ulong start_ns = 0;
    cl_ulong end_ns = 0;
    OPENCL_CHECKED(clGetEventProfilingInfo, event.get(), CL_PROFILING_COMMAND_START, sizeof start_ns,
                   &start_ns, nullptr);
    OPENCL_CHECKED(clGetEventProfilingInfo, event.get(), CL_PROFILING_COMMAND_END, sizeof end_ns, &end_ns,
                   nullptr);
    if (end_ns == 0) fail("{} does not time its commands, so it cannot be calibrated", device_.name);
    return {static_cast<Ns>(start_ns), static_cast<Ns>(end_ns)};
  }

  FoundDevice device_;
  Owned<cl_context> context_{nullptr, OPENCL(clReleaseContext)};
  Owned<cl_program> program_{nullptr, OPENCL(clReleaseProgram)};
  Owned<cl_kernel> kernel_{nullptr, OPENCL(clReleaseKernel)};
  Owned<cl_mem> argument_{nullptr, OPENCL(clReleaseMemObject)};
  std::array<Way, 2> ways_;
  size_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<Probe> opencl_probe(const CalibrationOptions& options) {
  return std::make_unique<OpenclProbe>(choose_device(options.device));
}

}  // namespace xferprof
