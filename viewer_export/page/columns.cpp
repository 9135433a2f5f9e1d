#include "viewer_export/page/columns.h"

#include <resolv.h>
#include <zlib.h>

#include <new>

namespace xferprof::timeline {
namespace {

// Times are mostly noise, on which higher levels gain little.
constexpr int kDeflateLevel = 3;

std::string base64(const std::vector<Bytef>& bytes) {
  std::string text(bytes.size() / 3 * 4 + 5, '\0');
  text.resize(static_cast<size_t>(b64_ntop(bytes.data(), bytes.size(), text.data(), text.size())));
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
