// A host whose calls all pass through its own wrappers. Tests find lines by the comments at their ends.
#include <alloca.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cstring>
#include <functional>

#include "tests/hosts/vadd.h"

namespace {

// Keeps a call from becoming a jump, which would leave no frame, and keeps `memory` on the stack.
void keep(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

void put(xrt::bo& buffer) {
  buffer.sync(XCL_BO_SYNC_BO_TO_DEVICE);  // put
  keep(&buffer);
}

[[gnu::noinline]] void stage(xrt::bo& buffer) {
  char scratch[20000] = {};
  keep(scratch);
  put(buffer);  // stage
  keep(scratch);
}

[[gnu::noinline]] void launch(Vadd& vadd, BufferSet& set) {
  vadd.kernel(set.a, set.b, set.sum, set.elements).wait();  // launch
}

void requests() {
  Vadd vadd;
  BufferSet set(vadd, 64);
  const std::function<void()> request = [&] {
    stage(set.a);       // first
    stage(set.b);       // second
    launch(vadd, set);  // third
    keep(&set);
  };
  request();                                                   // warm-up
  for (long i = option("requests", 5); i > 0; --i) request();  // loop
}

[[gnu::noinline]] void put_beneath(xrt::bo& buffer, size_t bytes) {
  keep(std::memset(alloca(bytes), 0, bytes));
  put(buffer);  // beneath
  keep(&buffer);
}

xrt::bo* shrinking_buffer;

// Once the frame has shrunk, the place where its return address was lies beyond the end of the stack.
void shrink() {
  for (const size_t bytes : {400000, 16, 16}) put_beneath(*shrinking_buffer, bytes);
}

void shrink_in_a_coroutine() {
  constexpr size_t kBytes = 1 << 20;
  auto* stack = static_cast<char*>(mmap(nullptr, 2 * kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(stack, kBytes, PROT_READ | PROT_WRITE) == 0);
  ucontext_t caller;
  ucontext_t coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack.ss_sp = stack;
  coroutine.uc_stack.ss_size = kBytes;
  coroutine.uc_link = &caller;
  makecontext(&coroutine, shrink, 0);
  swapcontext(&caller, &coroutine);
}

void shrinking() {
  Vadd vadd;
  BufferSet set(vadd, 64);
  shrinking_buffer = &set.a;
  option("coroutine", 0) != 0 ? shrink_in_a_coroutine() : shrink();
}

void counted() {
  xrt::device device(0);
  xrt::kernel counter(device, device.load_xclbin(xclbin_path), "counter",
                      xrt::kernel::cu_access_mode::exclusive);
  const xrt::bo in(device, 256, counter.group_id(0));
  const xrt::bo out(device, 256, counter.group_id(1));
  counter(xrt::autostart{static_cast<unsigned>(option("iterations", 2))}, in, out, 64, 1).wait();
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv, {{"requests", requests}, {"shrinking", shrinking}, {"counted", counted}});
}
