#include "viewer_export/page/columns.h"

#include <zlib.h>

#include <new>

namespace xferprof::timeline {
namespace {

// Times are mostly noise, on which higher levels gain little.
constexpr int kDeflateLevel = 3;

std::string base64(const std::vector<Bytef>& bytes) {
  constexpr const char* kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  text.reserve(bytes.size() / 3 * 4 + 4);
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t left = bytes.size() - at;
    uint32_t bits = 0;
    for (size_t byte = 0; byte < 3; ++byte) bits = bits << 8 | (byte < left ? bytes[at + byte] : 0);
    for (size_t digit = 0; digit < 4; ++digit)
      text += digit <= left ? kDigits[bits >> (18 - 6 * digit) & 63] : '=';
  }
  return text;
}

}  // namespace

size_t Blobs::add(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::vector<Bytef> packed(size);
  const auto* source = reinterpret_cast<const Bytef*>(bytes.data());
  // With room for the bound, memory is all that it can lack.
  if (compress2(packed.data(), &size, source, bytes.size(), kDeflateLevel) != Z_OK) throw std::bad_alloc();
  packed.resize(size);
  blobs_.push_back(base64(packed));
  return blobs_.size() - 1;
}

}  // namespace xferprof::timeline
