// A serial loop and, with depth=2, its pipelined rewrite, for a GPU's real copy engines: gpu_pair loop -
// [depth=N]. It prints the loop's length in ns, and then the start and end of each command by the device's
// own events.
#include "tests/hosts/opencl_setup.h"

namespace {

void loop() {
  const Setup cl;
  const char* source =
      "kernel void churn(global const uint* in, global uint* out, int rounds) {"
      "  uint x = in[get_global_id(0)]; for (int i = 0; i < rounds; ++i) x = x * x + 1; "
      "out[get_global_id(0)] = x; }";
  cl_program program = clCreateProgramWithSource(cl.context, 1, &source, nullptr, nullptr);
  OK(clBuildProgram(program, 1, &cl.device, "", nullptr, nullptr));
  cl_kernel kernel = clCreateKernel(program, "churn", nullptr);
  const size_t elements = option("elements", 16 << 20);
  const size_t bytes = elements * sizeof(int);
  const int rounds = static_cast<int>(option("rounds", 2000));
  const long depth = option("depth", 1);
  const long iterations = option("iterations", 40);
  struct Set {
    cl_command_queue queue;
    cl_mem in, out;
    void *from, *to;
  };
  const auto pinned = [&] {
    return clEnqueueMapBuffer(cl.queue, cl.buffer(bytes, CL_MEM_ALLOC_HOST_PTR), CL_TRUE,
                              CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes, 0, nullptr, nullptr, nullptr);
  };
  std::vector<Set> sets;
  while (static_cast<long>(sets.size()) < depth)
    sets.push_back({clCreateCommandQueue(cl.context, cl.device, CL_QUEUE_PROFILING_ENABLE, nullptr),
                    cl.buffer(bytes, CL_MEM_READ_ONLY), cl.buffer(bytes, CL_MEM_WRITE_ONLY), pinned(),
                    pinned()});
  std::vector<cl_event> events(3 * iterations);
  const int64_t start_ns = monotonic_ns();
  for (long i = 0; i < iterations + depth; ++i) {
    const Set& set = sets[i % depth];
    if (i >= depth) OK(clFinish(set.queue));
    if (i >= iterations) continue;
    OK(clSetKernelArg(kernel, 0, sizeof(void*), &set.in));
    OK(clSetKernelArg(kernel, 1, sizeof(void*), &set.out));
    OK(clSetKernelArg(kernel, 2, sizeof rounds, &rounds));
    OK(clEnqueueWriteBuffer(set.queue, set.in, CL_FALSE, 0, bytes, set.from, 0, nullptr, &events[3 * i]));
    OK(clEnqueueNDRangeKernel(set.queue, kernel, 1, nullptr, &elements, nullptr, 0, nullptr,
                              &events[3 * i + 1]));
    OK(clEnqueueReadBuffer(set.queue, set.out, CL_FALSE, 0, bytes, set.to, 0, nullptr, &events[3 * i + 2]));
    OK(clFlush(set.queue));
  }
  printf("%ld\n", monotonic_ns() - start_ns);
  for (cl_event event : events) {
    cl_ulong times[2] = {};
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof *times, times, nullptr);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof *times, times + 1, nullptr);
    printf("%lu %lu\n", times[0], times[1]);
  }
}

}  // namespace

int main(int argc, char** argv) { return run_scenario(argc, argv, {{"loop", loop}}); }
