// The kernel's own account of a program's threads: each switch on or off a processor, and samples.
//
// It comes through perf_event_open, which sends the program no signal and sets none of its timers. The events
// are inherited by every thread and child, and each processor has one ring for them all.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "core/observe/registers.h"
#include "core/observe/thread_change.h"

namespace xferprof::observe {

class KernelEvents {
 public:
  // Of a thread's processor time. A sample costs up to 40 us in a virtual machine, which must stay well under
  // 1%. It is no round number, so that it keeps step with no loop.
  static constexpr int64_t kSamplePeriodNs = 7'013'000;

  struct Listener {
    std::function<journal::Site(uint32_t pid, uint32_t tid, const StackCopy&)> unwind;
    std::function<void(uint32_t pid)> code_changed;
  };
  struct Drained {
    int64_t lost_from_ns = INT64_MAX;  // a ring was full, so what happened from then on is not all there
    bool crowded = false;              // one was filling up
  };

  // Of these threads of this process; without any, of the next program that the calling thread starts.
  // Throws std::system_error if the kernel refuses.
  KernelEvents(const std::vector<uint32_t>& threads, bool samples);

  // Appends what has happened since the last time, each processor's in order.
  Drained drain(const Listener& listener, std::vector<ThreadChange>& changes);

 private:
  struct Descriptor {
    explicit Descriptor(int opened) : number(opened) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();
    int number;
  };
  struct Unmap {
    size_t bytes;
    void operator()(void* address) const;
  };
  using Ring = std::unique_ptr<void, Unmap>;

  static Ring map_ring(int descriptor);
  void drain_ring(const Ring& ring, const Listener& listener, std::vector<ThreadChange>& changes,
                  Drained& drained);

  std::deque<Descriptor> descriptors_;
  std::vector<Ring> rings_;
  std::vector<uint64_t> record_;
};

}  // namespace xferprof::observe
