// OpenCL hosts whose queues are emptied in unusual ways, or never.
#include <csignal>

#include "tests/hosts/opencl_setup.h"

namespace {

constexpr int kElements = 1024;
constexpr size_t kBytes = kElements * sizeof(int);

void flushing() {
  const Setup cl;
  const cl_mem buffers[] = {cl.buffer(kBytes), cl.buffer(kBytes), cl.buffer(kBytes)};
  cl.set_arguments(buffers, kElements);
  for (int i = 0; i < 3; ++i) {
    OK(clEnqueueTask(cl.queue, cl.kernel, 0, nullptr, nullptr));
    OK(clFlush(cl.queue));
  }
  OK(clFinish(cl.queue));
}

// XRT aborts when it is to download a buffer that no kernel was given.
void not_resident() {
  const Setup cl;
  const cl_mem buffers[] = {cl.buffer(kBytes), cl.buffer(kBytes), cl.buffer(kBytes)};
  cl_mem forgotten = cl.buffer(2 * kBytes);
  cl.set_arguments(buffers, kElements);
  OK(clEnqueueTask(cl.queue, cl.kernel, 0, nullptr, nullptr));
  OK(clEnqueueMigrateMemObjects(cl.queue, 1, &forgotten, CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr, nullptr));
  OK(clFinish(cl.queue));
}

// XRT has nothing to do for this one, and that is no fault.
void nothing_to_download() {
  const Setup cl;
  std::vector<int> values(kElements);
  OK(clEnqueueReadBuffer(cl.queue, cl.buffer(kBytes), CL_FALSE, 0, kBytes, values.data(), 0, nullptr,
                         nullptr));
  OK(clFinish(cl.queue));
}

// The second run waits for a command that moves nothing, which its queue puts after the first run.
void through_nothing() {
  const Setup cl;
  const cl_mem buffers[] = {cl.buffer(kBytes), cl.buffer(kBytes), cl.buffer(kBytes)};
  cl.set_arguments(buffers, kElements);
  cl_event first = nullptr;
  cl_event nothing = nullptr;
  OK(clEnqueueTask(cl.queue, cl.kernel, 0, nullptr, &first));
  const cl_uint events = option("by_event", 0);
  OK(clEnqueueMarkerWithWaitList(cl.queue, events, events > 0 ? &first : nullptr, &nothing));
  OK(clEnqueueTask(cl.queue, cl.kernel, 1, &nothing, nullptr));
  OK(clFinish(cl.queue));
}

void held_back() {
  const Setup cl;
  const cl_mem buffers[] = {cl.buffer(kBytes), cl.buffer(kBytes), cl.buffer(kBytes)};
  cl.set_arguments(buffers, kElements);
  cl_event gate = clCreateUserEvent(cl.context, nullptr);
  std::vector<int> values(kElements);
  OK(clEnqueueMigrateMemObjects(cl.queue, 2, buffers, 0, 1, &gate, nullptr));
  OK(clEnqueueTask(cl.queue, cl.kernel, 0, nullptr, nullptr));
  OK(clEnqueueReadBuffer(cl.queue, buffers[2], CL_FALSE, 16, 100, values.data(), 0, nullptr, nullptr));
  if (option("exits", 0) == 0) raise(SIGKILL);
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {{"flushing", flushing},
                       {"not_resident", not_resident},
                       {"nothing_to_download", nothing_to_download},
                       {"through_nothing", through_nothing},
                       {"held_back", held_back}});
}
