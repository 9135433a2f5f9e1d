// The capture library's life in a process: loading, further libraries, fork and exit.
#pragma once

namespace xferprof::capture {

// Binds the hooks into whatever has been loaded since the last call.
void attach();

// A runtime's own part in these events. Declare it static, and add() it when the runtime is first used.
struct Participant {
  void (*before_stop)();  // records what has finished unnoticed; also at exit
  void (*in_child)();     // of a fork, with the locks held
  Participant* next = nullptr;
  void add();
};

// Ends this process's recording, with a last look at what is in flight.
void finish_recording();

}  // namespace xferprof::capture
