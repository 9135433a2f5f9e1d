// Programs that were started in a way that kept the capture library out of them. They are noted between a
// vfork and its exec, so nothing here allocates or takes a lock.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace xferprof::journal {

enum class Obstacle : uint8_t {
  none,
  environment,   // it lacks our variables
  privileges,    // setuid, setgid or file capabilities: the loader ignores LD_PRELOAD
  word_size,     // the library is of another
  static_link,   // there is no loader
  out_of_reach,  // it is another user's, or under another root, and cannot open our files
};

// What in a program's file prevents capture.
Obstacle obstacle_in(const char* path);

// Part of the session, which a process can still write when it has lost the right to the journal's folder.
struct Escapes {
  struct Program {
    std::atomic<int32_t> starts;  // stored last: the rest counts once this is above 0
    Obstacle obstacle;
    char path[251];  // its end, if it is longer
  };
  std::atomic<uint32_t> used;
  std::atomic<int32_t> unlisted_starts;  // for which there was no room
  Program programs[32];

  // Returns the count that it has raised, to be lowered again if the program does not start after all.
  std::atomic<int32_t>& add(std::string_view path, Obstacle obstacle);
};
static_assert(sizeof(Escapes) == 8200);

}  // namespace xferprof::journal
