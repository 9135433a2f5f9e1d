// An OpenCL loop of upload, kernel and download, in the shapes that a rewrite gives it:
//   gpu_shapes loop - [iterations=N] [kib=N] [rounds=N] [sets=N] [pinned=0] [blocking=1] [work_us=N]
//   [pace_us=N]
// It prints the time from its first command's start to its last one's end, in ns by the device's own clock.
#include <algorithm>
#include <cstring>

#include "tests/hosts/opencl_setup.h"

namespace {

// What one iteration in flight needs.
struct Set {
  cl_command_queue queue;
  cl_mem in, out;
  void *input, *result;
};

cl_kernel build_churn(const Setup& cl) {
  const char* source =
      "kernel void churn(global const uint* in, global uint* out, uint rounds) {"
      "  uint x = in[get_global_id(0)];"
      "  for (uint round = 0; round < rounds; ++round) x = x * 22695477u + (x >> 9) + round;"
      "  out[get_global_id(0)] = x; }";
  cl_program program = clCreateProgramWithSource(cl.context, 1, &source, nullptr, nullptr);
  OK(clBuildProgram(program, 1, &cl.device, "", nullptr, nullptr));
  return clCreateKernel(program, "churn", nullptr);
}

Set make_set(const Setup& cl, size_t bytes) {
  cl_command_queue queue = clCreateCommandQueue(cl.context, cl.device, CL_QUEUE_PROFILING_ENABLE, nullptr);
  const auto host_memory = [&] {
    void* memory =
        option("pinned", 1) == 0
            ? malloc(bytes)
            : clEnqueueMapBuffer(queue, cl.buffer(bytes, CL_MEM_ALLOC_HOST_PTR), CL_TRUE,
                                 CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes, 0, nullptr, nullptr, nullptr);
    REQUIRE(memory != nullptr);
    return memset(memory, 1, bytes);
  };
  return {queue, cl.buffer(bytes, CL_MEM_READ_ONLY), cl.buffer(bytes, CL_MEM_WRITE_ONLY), host_memory(),
          host_memory()};
}

cl_ulong span_ns(const std::vector<cl_event>& events) {
  cl_ulong first_ns = CL_ULONG_MAX;
  cl_ulong last_ns = 0;
  for (cl_event event : events) {
    cl_ulong time_ns = 0;
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof time_ns, &time_ns, nullptr));
    first_ns = std::min(first_ns, time_ns);
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time_ns, &time_ns, nullptr));
    last_ns = std::max(last_ns, time_ns);
  }
  return last_ns - first_ns;
}

void loop() {
  const Setup cl;
  cl_kernel kernel = build_churn(cl);
  const long iterations = option("iterations", 32);
  const long depth = option("sets", 1);
  const size_t bytes = option("kib", 16384) * 1024;
  const size_t items = bytes / sizeof(cl_uint);
  const auto rounds = static_cast<cl_uint>(option("rounds", 1000));
  const cl_bool blocking = option("blocking", 0) != 0 ? CL_TRUE : CL_FALSE;
  const int64_t work_ns = 1000 * option("work_us", 0);
  const std::chrono::microseconds pace(option("pace_us", 0));
  std::vector<Set> sets;
  while (static_cast<long>(sets.size()) < depth) sets.push_back(make_set(cl, bytes));

  std::vector<cl_event> events;
  events.reserve(3 * iterations);
  const auto download = [&](const Set& set) {
    OK(clEnqueueReadBuffer(set.queue, set.out, blocking, 0, bytes, set.result, 0, nullptr,
                           &events.emplace_back()));
  };
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < iterations + depth; ++i) {
    const Set& set = sets[i % depth];
    if (i >= depth) blocking ? download(set) : OK(clFinish(set.queue));
    if (i >= iterations) continue;
    if (pace.count() > 0) std::this_thread::sleep_until(start + i * pace);
    for (const int64_t until_ns = monotonic_ns() + work_ns; monotonic_ns() < until_ns;) continue;
    OK(clEnqueueWriteBuffer(set.queue, set.in, blocking, 0, bytes, set.input, 0, nullptr,
                            &events.emplace_back()));
    OK(clSetKernelArg(kernel, 0, sizeof(void*), &set.in));
    OK(clSetKernelArg(kernel, 1, sizeof(void*), &set.out));
    OK(clSetKernelArg(kernel, 2, sizeof rounds, &rounds));
    OK(clEnqueueNDRangeKernel(set.queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr,
                              &events.emplace_back()));
    if (!blocking) download(set);
    OK(clFlush(set.queue));
  }
  printf("%lu\n", static_cast<unsigned long>(span_ns(events)));
}

}  // namespace

int main(int argc, char** argv) { return run_scenario(argc, argv, {{"loop", loop}}); }
