// What is known of objects that a runtime names by a plain handle.
#pragma once

#include <map>
#include <memory>
#include <utility>

#include "core/capture/guarded.h"
#include "core/capture/locks.h"

namespace xferprof::capture {

// Declare it static: it needs no constructor to have run, and is never destroyed. No state is destroyed under
// the lock.
template <class State, class Handle = const void*>
class HandleMap {
 public:
  using Pointer = std::shared_ptr<State>;

  Pointer find(Handle handle) {
    const Locked locked(objects_lock);
    if (map_ == nullptr) return nullptr;
    const auto found = map_->find(handle);
    return found == map_->end() ? nullptr : found->second;
  }

  // The state of the greatest handle that is not above this one.
  Pointer find_at_or_before(Handle handle) {
    const Locked locked(objects_lock);
    if (map_ == nullptr) return nullptr;
    const auto after = map_->upper_bound(handle);
    return after == map_->begin() ? nullptr : std::prev(after)->second;
  }

  // A new state in place of any other, filled in before anyone can find it. Null if memory has run out.
  template <class Fill>
  Pointer make(Handle handle, Fill fill) {
    Pointer made;
    Pointer replaced;
    const bool done = guarded([&] {
      made = std::make_shared<State>();
      fill(*made);
      const Locked locked(objects_lock);
      if (map_ == nullptr) map_ = new std::map<Handle, Pointer>;
      replaced = std::exchange((*map_)[handle], made);
    });
    return done ? made : nullptr;
  }

  template <class Fill>
  Pointer find_or_make(Handle handle, Fill fill) {
    Pointer found = find(handle);
    return found != nullptr ? found : make(handle, fill);
  }

  Pointer take(Handle handle) {
    const Locked locked(objects_lock);
    if (map_ == nullptr) return nullptr;
    const auto node = map_->extract(handle);
    return node.empty() ? nullptr : std::move(node.mapped());
  }

  // Takes one state whose handle lies in [first, last].
  Pointer take_between(Handle first, Handle last) {
    const Locked locked(objects_lock);
    if (map_ == nullptr) return nullptr;
    const auto found = map_->lower_bound(first);
    return found == map_->end() || last < found->first ? nullptr : std::move(map_->extract(found).mapped());
  }

 private:
  std::map<Handle, Pointer>* map_ = nullptr;
};

}  // namespace xferprof::capture
