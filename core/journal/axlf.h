// The outline of an xclbin file. A journal keeps a copy of each with only the sections that name things.
#pragma once

#include <cstdint>
#include <cstring>

namespace xferprof::journal::axlf {

enum class Kind : uint32_t {
  embedded_metadata = 2,
  memory_topology = 6,
  connectivity = 7,
  ip_layout = 8,
  group_topology = 26,
  group_connectivity = 27
};

inline bool names_things(Kind kind) {
  return kind == Kind::embedded_metadata || kind == Kind::memory_topology || kind == Kind::connectivity ||
         kind == Kind::ip_layout || kind == Kind::group_topology || kind == Kind::group_connectivity;
}

struct alignas(8) Header {
  char magic[8];
  uint8_t signature[296];
  uint64_t bytes;
  uint8_t versions[40];
  char platform[64];
  uint8_t uuid[16];
  uint8_t debug_name[16];
  uint32_t section_count;

  bool is_valid() const { return std::memcmp(magic, "xclbin2", 8) == 0 && section_count <= 0x10000; }
};
static_assert(sizeof(Header) == 456);

// The table of these follows the header.
struct alignas(8) Section {
  Kind kind;
  char name[20];
  uint64_t offset_bytes;
  uint64_t bytes;
};
static_assert(sizeof(Section) == 40);

// An IP layout and a memory topology are a count, padded to this, and then their entries.
inline constexpr size_t kTableHeadBytes = 8;

struct alignas(8) Ip {
  static constexpr uint32_t kKernel = 1, kSoftKernel = 7;
  uint32_t type;
  // Of a kernel, bits 1 to 7 are its interrupt and 8 to 15 its protocol. Of a soft one, 0 and 1 are its kind.
  uint32_t properties;
  uint64_t address;
  char name[64];  // kernel:instance
};
static_assert(sizeof(Ip) == 80);

struct alignas(8) Bank {
  uint8_t type;
  uint8_t used;
  uint8_t padding[6];
  uint64_t kibibytes;
  uint64_t address;
  char tag[16];
};
static_assert(sizeof(Bank) == 40);

// A connectivity is a count of 4 bytes, and then these.
struct Connection {
  int32_t argument;
  int32_t ip;
  int32_t bank;
};

}  // namespace xferprof::journal::axlf
