// The environment that the host gives a program that it starts.
//
// A script that sets LD_PRELOAD, PYTHONPATH or ASAN_OPTIONS means to add its own entry, not to take ours
// away, so ours is put back. An environment that was emptied, or lacks LD_PRELOAD altogether, is the host's
// decision and stays as it is. This runs between a vfork and its exec, so it neither allocates nor locks.
#pragma once

#include <string_view>

#include "core/journal/escapes.h"

namespace xferprof::capture {

// Call it before any ChildEnvironment is made.
void find_own_library();

class ChildEnvironment {
 public:
  // `given` may be null.
  explicit ChildEnvironment(char* const* given);

  // What keeps a program with the mended environment, or with the given one, from recording itself.
  journal::Obstacle obstacle(bool mended) const;

  // 0 if there is nothing to mend.
  size_t bytes_to_mend() const;
  // Builds the mended environment in that much memory.
  char* const* mend(void* memory) const;

 private:
  // One entry for a list that is separated by colons.
  struct Addition {
    std::string_view variable;
    std::string_view first;
    std::string_view second;
  };
  std::string_view value_of(std::string_view variable) const;

  char* const* given_;
  size_t count_ = 0;
  bool preloaded_ = false;
  bool preloaded_if_mended_ = false;
  Addition additions_[3];
  size_t addition_count_ = 0;
};

}  // namespace xferprof::capture
