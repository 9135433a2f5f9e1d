// Reads the names in an xclbin: its banks, CUs, kernels, arguments and streams.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace xferprof::ingest {

struct XclbinMetadata {
  struct Argument {
    int index;
    std::string name;
    uint64_t offset_bytes;  // of its register
    uint64_t bytes;
    bool is_const;
  };
  using Arguments = std::vector<Argument>;
  struct Cu {
    std::string kernel;
    std::string name;
    std::string protocol;
    uint64_t address;
    bool is_soft = false;  // it runs on the card's processor, and the driver numbers those apart
  };

  std::string platform;
  bool shared_memory = false;  // it is for a Zynq or an NPU
  bool for_npu = false;        // it then has no CUs
  std::vector<std::string> banks;
  std::vector<Cu> cus;                                   // as the driver numbers them
  std::map<std::string, std::vector<Argument>> buffers;  // each kernel's buffer arguments
  std::vector<std::pair<size_t, size_t>> streams;        // from and to, as positions in `cus`
  std::string fault;                                     // why the above is incomplete; empty if it is not
};

// Gives what is whole of any bytes at all.
XclbinMetadata read_xclbin(std::string_view image);

}  // namespace xferprof::ingest
