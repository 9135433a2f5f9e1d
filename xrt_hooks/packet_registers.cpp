#include "xrt_hooks/packet_registers.h"

#include "xrt_hooks/abi.h"

namespace xferprof::xrt_hooks {

PacketRegisters::PacketRegisters(const uint32_t* packet) {
  constexpr size_t kSkippedByExecWrite = 6;
  const uint32_t* payload = packet + 2 + ert::extra_masks(packet[0]);
  const uint32_t* end = packet + std::min<size_t>(1 + ert::payload_words(packet[0]), ert::kPacketBytes / 4);
  if (payload >= end) return;
  switch (ert::opcode(packet[0])) {
    case ert::kStartCu:
      data_ = payload;
      size_ = end - payload;
      break;
    case ert::kStartKeyValue:
      read_pairs(payload, end);
      break;
    case ert::kExecWrite:
      read_pairs(payload + kSkippedByExecWrite, end);
      break;
    case ert::kStartFastAdapter:
      read_descriptor(payload, end);
      break;
    default:
      break;
  }
}

void PacketRegisters::set(uint64_t offset_bytes, uint32_t value) {
  const uint64_t index = offset_bytes / 4;
  if (index >= gathered_.size()) return;
  while (size_ <= index) gathered_[size_++] = 0;
  gathered_[index] = value;
}

// Each is a register's offset and its value.
void PacketRegisters::read_pairs(const uint32_t* word, const uint32_t* end) {
  for (; end - word >= 2; word += 2) set(word[0], word[1]);
}

// Behind a head, each entry is an argument's offset, its size in bytes, and its value.
void PacketRegisters::read_descriptor(const uint32_t* descriptor, const uint32_t* end) {
  constexpr size_t kHeadWords = 5;
  for (const uint32_t* entry = descriptor + kHeadWords; end - entry >= 2;) {
    const size_t words = std::min<size_t>(entry[1] / 4, end - entry - 2);
    for (size_t i = 0; i < words; ++i) set(uint64_t{entry[0]} + 4 * i, entry[2 + i]);
    entry += 2 + words;
  }
}

}  // namespace xferprof::xrt_hooks
