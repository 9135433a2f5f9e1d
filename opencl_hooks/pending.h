// The commands whose ends have not been recorded yet, oldest first. Everything here needs objects_lock.
#pragma once

#include "opencl_hooks/objects.h"

namespace xferprof::opencl_hooks {

// It holds a reference to its event.
struct Pending {
  Op op = Op::none;
  cl_event event = nullptr;
  QueuePointer queue;
  uint32_t began_in = 0;  // a generation
  uint64_t number = 0;    // rises along the list
  int users = 0;          // who are asking the driver about it, without the lock
  bool listed = false;
  Pending* earlier = nullptr;
  Pending* later = nullptr;
};

class PendingList {
 public:
  Pending* first() const { return first_; }
  // Needs no lock.
  uint64_t last_number() const { return last_number_.load(std::memory_order_relaxed); }

  // Null if memory has run out.
  Pending* add(Op op, cl_event event, const QueuePointer& queue) {
    Pending* pending = spare_;
    if (pending != nullptr) {
      spare_ = pending->later;
    } else if (!guarded([&] { pending = new Pending; })) {
      return nullptr;
    }
    last_number_.store(last_number() + 1, std::memory_order_relaxed);
    *pending = {op, event, queue, generation(), last_number(), 0, true, last_};
    return last_ = (last_ != nullptr ? last_->later : first_) = pending;
  }

  // Ends one use. If that was the last, and it has been recorded, returns its event for release.
  cl_event put_down(Pending& pending, bool recorded) {
    if (recorded && std::exchange(pending.listed, false)) {
      (pending.earlier != nullptr ? pending.earlier->later : first_) = pending.later;
      (pending.later != nullptr ? pending.later->earlier : last_) = pending.earlier;
    }
    if (--pending.users != 0 || pending.listed) return nullptr;
    pending.later = std::exchange(spare_, &pending);
    return pending.event;
  }

  // Without a word to the driver.
  void drop_all() { first_ = last_ = nullptr; }

 private:
  Pending* first_ = nullptr;
  Pending* last_ = nullptr;
  Pending* spare_ = nullptr;
  std::atomic<uint64_t> last_number_{0};
};

}  // namespace xferprof::opencl_hooks
