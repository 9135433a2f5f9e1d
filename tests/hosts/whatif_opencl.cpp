// OpenCL hosts and their rewrites, for the accuracy of `whatif`. With depth=1 each is the serial original.
#include <algorithm>

#include "tests/hosts/opencl_setup.h"

namespace {

int iterations() { return static_cast<int>(option("iterations", 24)); }
int depth() { return static_cast<int>(option("depth", 1)); }
int elements() { return static_cast<int>(option("elements", 131072)); }
size_t bytes() { return elements() * sizeof(int); }

struct Slot {
  explicit Slot(const Setup& cl) {
    for (int i = 0; i < 3; ++i) {
      memory[i] = static_cast<int*>(aligned_alloc(4096, bytes()));
      std::fill_n(memory[i], elements(), 0);
      buffers[i] =
          cl.buffer(bytes(), CL_MEM_USE_HOST_PTR | (i < 2 ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY), memory[i]);
    }
    cl.set_arguments(buffers, elements());
    // So that the runtime has no cause to move them by itself.
    OK(clEnqueueMigrateMemObjects(cl.queue, 3, buffers, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr,
                                  nullptr));
    OK(clFinish(cl.queue));
  }

  int* memory[3];
  cl_mem buffers[3];
  cl_event events[3] = {};
};

std::vector<Slot> make_slots(const Setup& cl) {
  std::vector<Slot> slots;
  slots.reserve(depth());
  while (static_cast<int>(slots.size()) < depth()) slots.emplace_back(cl);
  return slots;
}

// Migrations chained by events, as Vitis hosts have them; on an in-order queue with in_order=1.
void migrating_loop() {
  const Setup cl(option("in_order", 0) != 0 ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  std::vector<Slot> slots = make_slots(cl);
  for (int i = 0; i < iterations() + depth(); ++i) {
    Slot& slot = slots[i % depth()];
    if (i >= depth()) {
      OK(clWaitForEvents(1, &slot.events[2]));
      REQUIRE(slot.memory[2][0] == 2 * (i - depth()));
      spin_us(option("host_us", 0));
    }
    if (i >= iterations()) continue;
    slot.memory[0][0] = slot.memory[1][0] = i;
    cl.set_arguments(slot.buffers, elements());
    OK(clEnqueueMigrateMemObjects(cl.queue, 2, slot.buffers, 0, 0, nullptr, &slot.events[0]));
    OK(clEnqueueTask(cl.queue, cl.kernel, 1, &slot.events[0], &slot.events[1]));
    OK(clEnqueueMigrateMemObjects(cl.queue, 1, &slot.buffers[2], CL_MIGRATE_MEM_OBJECT_HOST, 1,
                                  &slot.events[1], &slot.events[2]));
  }
}

// Blocking writes and reads, with a queue for each set of buffers.
void blocking_loop() {
  const Setup cl;
  std::vector<Slot> slots = make_slots(cl);
  std::vector<cl_command_queue> queues(depth());
  for (cl_command_queue& queue : queues) queue = clCreateCommandQueue(cl.context, cl.device, 0, nullptr);
  for (int i = 0; i < iterations() + depth(); ++i) {
    Slot& slot = slots[i % depth()];
    cl_command_queue queue = queues[i % depth()];
    if (i >= depth()) {
      OK(clEnqueueReadBuffer(queue, slot.buffers[2], CL_TRUE, 0, bytes(), slot.memory[2], 0, nullptr,
                             nullptr));
      REQUIRE(slot.memory[2][0] == 2 * (i - depth()));
    }
    if (i >= iterations()) continue;
    for (int input = 0; input < 2; ++input) {
      slot.memory[input][0] = i;
      OK(clEnqueueWriteBuffer(queue, slot.buffers[input], CL_TRUE, 0, bytes(), slot.memory[input], 0, nullptr,
                              nullptr));
    }
    cl.set_arguments(slot.buffers, elements());
    OK(clEnqueueTask(queue, cl.kernel, 0, nullptr, nullptr));
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv, {{"migrating", migrating_loop}, {"blocking", blocking_loop}});
}
