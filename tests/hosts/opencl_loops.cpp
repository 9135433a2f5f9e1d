// OpenCL hosts that run both on XRT and on PoCL.
#include <unistd.h>
#include <xferprof/annotate.h>

#include <algorithm>
#include <csignal>

#include "tests/hosts/opencl_setup.h"

namespace {

int elements() { return static_cast<int>(option("elements", 65536)); }
size_t bytes() { return elements() * sizeof(int); }
int iterations() { return static_cast<int>(option("iterations", 12)); }

int* new_aligned() { return static_cast<int*>(aligned_alloc(4096, bytes())); }

// It asks for no profiling and no events, and leaks everything.
void serial() {
  const Setup cl;
  const cl_mem buffers[] = {cl.buffer(bytes()), cl.buffer(bytes()), cl.buffer(bytes())};
  cl.set_arguments(buffers, elements());
  xferprof::name_buffer(buffers[2], "sum");
  std::vector<int> values(elements());
  for (int i = 0; i < iterations(); ++i) {
    values.back() = i;
    for (int input = 0; input < 2; ++input)
      OK(clEnqueueWriteBuffer(cl.queue, buffers[input], CL_TRUE, 0, bytes(), values.data(), 0, nullptr,
                              nullptr));
    OK(clEnqueueTask(cl.queue, cl.kernel, 0, nullptr, nullptr));
    OK(clEnqueueReadBuffer(cl.queue, buffers[2], CL_TRUE, 0, bytes(), values.data(), 0, nullptr, nullptr));
    REQUIRE(values.back() == 2 * i);
  }
}

// As Vitis hosts do it: the host's own memory, migrations, an out-of-order queue. It prints its events'
// times.
void pipelined() {
  const Setup cl(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
  int* memory[2][3];
  cl_mem buffers[2][3];
  for (int set = 0; set < 2; ++set)
    for (int i = 0; i < 3; ++i)
      buffers[set][i] =
          cl.buffer(bytes(), CL_MEM_USE_HOST_PTR | (i < 2 ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY),
                    memory[set][i] = new_aligned());
  std::vector<cl_event> events(3 * iterations());
  for (int i = 0; i < iterations() + 2; ++i) {
    if (i >= 2) {
      OK(clWaitForEvents(1, &events[3 * (i - 2) + 2]));
      REQUIRE(memory[i % 2][2][0] == 2 * (i - 2));
    }
    if (i >= iterations()) continue;
    cl_event* event = &events[3 * i];
    memory[i % 2][0][0] = memory[i % 2][1][0] = i;
    cl.set_arguments(buffers[i % 2], elements());
    OK(clEnqueueMigrateMemObjects(cl.queue, 2, buffers[i % 2], 0, 0, nullptr, event));
    OK(clEnqueueTask(cl.queue, cl.kernel, 1, event, event + 1));
    OK(clEnqueueMigrateMemObjects(cl.queue, 1, &buffers[i % 2][2], CL_MIGRATE_MEM_OBJECT_HOST, 1, event + 1,
                                  event + 2));
  }
  for (cl_event event : events) {
    cl_ulong times[2];
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof *times, times, nullptr));
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof *times, times + 1, nullptr));
    printf("%lu %lu\n", times[0], times[1]);
  }
}

// No migration, so XRT sends the buffers by itself. One is unaligned, and one part of another.
void implicit() {
  const Setup cl;
  const cl_buffer_region second_half{bytes(), bytes()};
  std::vector<int> values(2 * elements(), 4);
  cl_mem whole = cl.buffer(2 * bytes(), CL_MEM_COPY_HOST_PTR, values.data());
  const cl_mem buffers[] = {cl.buffer(bytes(), CL_MEM_USE_HOST_PTR, values.data() + 1),
                            clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &second_half, nullptr),
                            cl.buffer(bytes())};
  cl.set_arguments(buffers, elements());
  OK(clEnqueueTask(cl.queue, cl.kernel, 0, nullptr, nullptr));
  auto* sums = static_cast<int*>(clEnqueueMapBuffer(cl.queue, buffers[2], CL_TRUE, CL_MAP_READ, 0, bytes(), 0,
                                                    nullptr, nullptr, nullptr));
  REQUIRE(sums[5] == 8);
  OK(clEnqueueUnmapMemObject(cl.queue, buffers[2], sums, 0, nullptr, nullptr));
  OK(clFinish(cl.queue));
  OK(clReleaseKernel(cl.kernel));  // on XRT it holds its arguments
  for (cl_mem buffer : buffers) OK(clReleaseMemObject(buffer));
}

// Prints what a profiler that turns on profiling might change.
void unprofiled() {
  const Setup cl;
  cl_command_queue_properties properties = 1;
  cl_event event = nullptr;
  cl_ulong time_ns = 0;
  int value = 0;
  cl_mem buffer = cl.buffer(4096);
  OK(clGetCommandQueueInfo(cl.queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr));
  OK(clEnqueueWriteBuffer(cl.queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, &event));
  OK(clFinish(cl.queue));
  printf("%lu %d %d\n", properties,
         clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time_ns, &time_ns, nullptr),
         clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 8192, sizeof value, &value, 0, nullptr, nullptr));
}

// A user event holds back a write; a barrier, a marker and a second queue lie between that and a read.
void ordered() {
  const Setup cl(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_command_queue other = clCreateCommandQueue(cl.context, cl.device, 0, nullptr);
  const cl_mem buffers[] = {cl.buffer(bytes()), cl.buffer(bytes()), cl.buffer(bytes())};
  cl.set_arguments(buffers, elements());
  OK(clEnqueueMigrateMemObjects(cl.queue, 3, buffers, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr,
                                nullptr));
  OK(clFinish(cl.queue));
  std::vector<int> values(elements(), 3);
  cl_event gate = clCreateUserEvent(cl.context, nullptr);
  cl_event marker = nullptr;
  for (int i = 0; i < 2; ++i)
    OK(clEnqueueWriteBuffer(cl.queue, buffers[i], CL_FALSE, 0, bytes(), values.data(), 1, &gate, nullptr));
  OK(clEnqueueBarrierWithWaitList(cl.queue, 0, nullptr, nullptr));
  OK(clEnqueueTask(cl.queue, cl.kernel, 0, nullptr, nullptr));
  OK(clEnqueueMarkerWithWaitList(cl.queue, 0, nullptr, &marker));
  OK(clEnqueueReadBuffer(other, buffers[2], CL_FALSE, 0, bytes(), values.data(), 1, &marker, nullptr));
  sleep_us(20'000);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clFinish(other));
  REQUIRE(values[9] == 6);
}

// Many writes to a buffer, after a read of it that was refused and one that is held back until the end.
void overtaking() {
  const Setup cl(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const cl_mem buffers[] = {cl.buffer(bytes()), cl.buffer(bytes()), cl.buffer(bytes())};
  cl.set_arguments(buffers, elements());
  OK(clEnqueueMigrateMemObjects(cl.queue, 1, buffers, 0, 0, nullptr, nullptr));
  OK(clFinish(cl.queue));
  std::vector<int> values(elements());
  cl_event gate = clCreateUserEvent(cl.context, nullptr);
  REQUIRE(clEnqueueReadBuffer(cl.queue, buffers[0], CL_TRUE, bytes(), bytes(), values.data(), 0, nullptr,
                              nullptr) == CL_INVALID_VALUE);
  OK(clEnqueueReadBuffer(cl.queue, buffers[0], CL_FALSE, 0, bytes(), values.data(), 1, &gate, nullptr));
  for (int i = 0; i < iterations(); ++i)
    OK(clEnqueueWriteBuffer(cl.queue, buffers[0], CL_TRUE, 0, bytes(), values.data(), 0, nullptr, nullptr));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clFinish(cl.queue));
}

void killed_without_waiting() {
  const Setup cl;
  const cl_mem buffers[] = {cl.buffer(bytes()), cl.buffer(bytes()), cl.buffer(bytes())};
  cl.set_arguments(buffers, elements());
  for (int i = 0; i < iterations(); ++i) OK(clEnqueueTask(cl.queue, cl.kernel, 0, nullptr, nullptr));
  OK(clFlush(cl.queue));
  sleep_us(1'000'000);
  raise(SIGKILL);
}

// It learns of the end from its own callback, and is killed there and then.
void killed_in_callback() {
  const Setup cl;
  const cl_mem buffers[] = {cl.buffer(bytes()), cl.buffer(bytes()), cl.buffer(bytes())};
  cl.set_arguments(buffers, elements());
  cl_event gate = clCreateUserEvent(cl.context, nullptr);
  cl_event run = nullptr;
  OK(clEnqueueTask(cl.queue, cl.kernel, 1, &gate, &run));
  OK(clSetEventCallback(
      run, CL_COMPLETE, [](cl_event, cl_int, void*) { raise(SIGKILL); }, nullptr));
  OK(clFlush(cl.queue));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  sleep_us(60'000'000);
}

// Its runs end while it hangs in a wait for a later command.
void killed_while_hanging() {
  const Setup cl;
  const cl_mem buffers[] = {cl.buffer(bytes()), cl.buffer(bytes()), cl.buffer(bytes())};
  cl.set_arguments(buffers, elements());
  cl_event never = clCreateUserEvent(cl.context, nullptr);
  for (int i = 0; i < iterations(); ++i) OK(clEnqueueTask(cl.queue, cl.kernel, 0, nullptr, nullptr));
  OK(clEnqueueTask(cl.queue, cl.kernel, 1, &never, nullptr));
  alarm(2);
  clFinish(cl.queue);
}

// Prints the time of a small write, kernel, read and wait, in ns: the mean of the middle batch.
void iteration_cost() {
  const Setup cl;
  const cl_mem buffers[] = {cl.buffer(bytes()), cl.buffer(bytes()), cl.buffer(bytes())};
  cl.set_arguments(buffers, 1);
  void* pinned = clEnqueueMapBuffer(cl.queue, cl.buffer(bytes(), CL_MEM_ALLOC_HOST_PTR), CL_TRUE,
                                    CL_MAP_WRITE, 0, bytes(), 0, nullptr, nullptr, nullptr);
  int64_t batches_ns[5];
  const int times = iterations() / static_cast<int>(std::size(batches_ns));
  const size_t size = bytes();
  for (int64_t& batch_ns : batches_ns) {
    const int64_t start_ns = monotonic_ns();
    for (int i = 0; i < times; ++i) {
      OK(clEnqueueWriteBuffer(cl.queue, buffers[0], CL_FALSE, 0, size, pinned, 0, nullptr, nullptr));
      OK(clEnqueueTask(cl.queue, cl.kernel, 0, nullptr, nullptr));
      OK(clEnqueueReadBuffer(cl.queue, buffers[2], CL_FALSE, 0, size, pinned, 0, nullptr, nullptr));
      OK(clFinish(cl.queue));
    }
    batch_ns = monotonic_ns() - start_ns;
  }
  std::sort(std::begin(batches_ns), std::end(batches_ns));
  printf("%ld\n", batches_ns[2] / times);
}

// Prints the mean CPU time of one small write, in ns.
void command_cost() {
  const Setup cl;
  cl_mem buffer = cl.buffer(4096);
  const char data[64] = {};
  const int times = iterations();
  const clock_t start = clock();
  for (int i = 0; i < times; ++i) {
    OK(clEnqueueWriteBuffer(cl.queue, buffer, CL_FALSE, 0, sizeof data, data, 0, nullptr, nullptr));
    if (i % 256 == 255) OK(clFinish(cl.queue));
  }
  printf("%.1f\n", static_cast<double>(clock() - start) * 1e9 / CLOCKS_PER_SEC / times);
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"serial", serial},
                       {"pipelined", pipelined},
                       {"implicit", implicit},
                       {"unprofiled", unprofiled},
                       {"ordered", ordered},
                       {"overtaking", overtaking},
                       {"killed", killed_without_waiting},
                       {"killed_in_callback", killed_in_callback},
                       {"killed_while_hanging", killed_while_hanging},
                       {"iteration_cost", iteration_cost},
                       {"command_cost", command_cost}});
}
