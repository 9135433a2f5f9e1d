// The values that a command packet gives a kernel's registers, in whichever form it holds them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace xferprof::xrt_hooks {

class PacketRegisters {
 public:
  explicit PacketRegisters(const uint32_t* packet);
  PacketRegisters(const PacketRegisters&) = delete;
  PacketRegisters& operator=(const PacketRegisters&) = delete;

  // From the kernel's first register on; none if we do not know the packet's form.
  const uint32_t* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  void set(uint64_t offset_bytes, uint32_t value);
  void read_pairs(const uint32_t* word, const uint32_t* end);
  void read_descriptor(const uint32_t* descriptor, const uint32_t* end);

  std::array<uint32_t, 256> gathered_;  // valid up to size_, for a packet that is not itself a map of them
  const uint32_t* data_ = gathered_.data();
  size_t size_ = 0;
};

}  // namespace xferprof::xrt_hooks
