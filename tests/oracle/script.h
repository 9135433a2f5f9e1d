// A generated program, as the steps of each of its threads. script.py writes it; host.cpp executes it on the
// card, and simulation.cpp in virtual time.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace oracle {

// A line of a script is a verb and the numbers named here. Those from `upload` to `wait` have a place before
// these numbers.
enum class Verb {
  open,      // device
  kernel,    // object, device, kernel, cu (from 1; 0 allows all of the kernel's)
  alloc,     // object, device, amount (bytes)
  free,      // object
  upload,    // object, amount (bytes), offset_bytes
  download,  // the same
  start,     // object (a run), amount (elements)
  wait,      // object (a run)
  bind,      // object (a new run), kernel (an object), and its three buffers
  work,      // amount (ns)
  sleep,     // amount (ns)
  spawn,     // object (a thread)
  join,      // object (a thread)
  post,      // object (a semaphore)
  take       // object (a semaphore)
};

struct Step {
  Verb verb{};
  size_t place = 0;   // stands for a line of a real program
  size_t object = 0;  // all kinds of objects but threads share one series of numbers
  size_t device = 0;
  size_t kernel = 0;
  size_t cu = 0;
  size_t buffers[3] = {};
  int64_t amount = 0;
  int64_t offset_bytes = 0;
};

struct Script {
  // The host's work and sleeps are divided by `host_speed`.
  Script(const std::string& path, double host_speed);

  struct Kernel {
    std::string name;
    size_t cus;
  };
  std::vector<Kernel> kernels;  // of the one design that every device loads
  bool wrappers = false;        // transfers, starts and waits go through functions of the host's own
  size_t devices = 0;
  size_t objects = 0;
  std::vector<std::vector<Step>> threads;  // the first is the main one
};

}  // namespace oracle
