// Columns of integers, packed for the page; viewer/columns.js unpacks them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace xferprof::timeline {

// Zigzag varints.
class Column {
 public:
  void add(int64_t value) {
    uint64_t bits = (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
    for (; bits >= 0x80; bits >>= 7) bytes_ += static_cast<char>(bits | 0x80);
    bytes_ += static_cast<char>(bits);
  }
  // Stores the difference from the last value added this way.
  void add_step(int64_t value) {
    add(value - last_);
    last_ = value;
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  int64_t last_ = 0;
};

// The page's binary data, each part deflated and in base64.
class Blobs {
 public:
  // Returns the number by which the page finds it.
  size_t add(std::string_view bytes);
  const std::vector<std::string>& all() const { return blobs_; }

  // Those added so far come before the page's script, which can then paint while the others are still read.
  void put_all_first() { first_ = blobs_.size(); }
  size_t first() const { return first_; }

 private:
  std::vector<std::string> blobs_;
  size_t first_ = 0;
};

}  // namespace xferprof::timeline
