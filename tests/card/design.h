// What the card reads from an xclbin. It shares no code with the product, whose answers it checks.
#pragma once

#include <xclbin.h>

#include <string>
#include <vector>

namespace card {

// Every kernel computes the same thing: each output is the sum of its inputs and of its scalar `increment`,
// over `size` 32-bit elements. A buffer is an output if its name begins with "out".
struct Kernel {
  std::string name;
  std::string protocol;
  std::vector<uint32_t> inputs;  // indices of registers
  std::vector<uint32_t> outputs;
  uint32_t size = 0;  // 0 where it has no such argument
  uint32_t increment = 0;
  bool reads_stream = false;
  bool writes_stream = false;
  bool counts_restarts = false;
};

struct Design {
  explicit Design(const axlf& xclbin);

  struct Bank {
    std::string name;
    uint64_t address;
  };
  struct Instance {
    std::string name;  // kernel:instance
    uint64_t address;
    Kernel kernel;
    uint32_t interrupt;
  };
  std::string uuid;
  std::vector<Bank> banks;
  std::vector<Instance> instances;  // by interrupt, then by address
  bool shared_memory = false;
};

}  // namespace card
