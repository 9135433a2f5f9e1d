#include "core/journal/layout.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "core/journal/clock.h"
#include "core/journal/files.h"

namespace xferprof::journal {

void Session::cut_short(int32_t cause, int64_t now_ns) {
  int32_t none = 0;
  if (now_ns < end_ns.load() && stop_cause.compare_exchange_strong(none, cause)) end_ns = now_ns;
}

void Session::spend(uint64_t bytes) {
  if (used_bytes.fetch_add(bytes) + bytes >= max_bytes && max_bytes != 0)
    cut_short(kStoppedAtSizeLimit, now_ns());
}

Session* map_session(const std::string& folder) {
  const File file((folder + "/session").c_str(), O_RDWR);
  Session copy;
  if (!file || !file.read_at(&copy, sizeof copy, 0)) return nullptr;
  if (copy.magic != kSessionMagic || copy.version != kVersion) {
    errno = EPROTO;
    return nullptr;
  }
  void* address = mmap(nullptr, sizeof(Session), PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  return address == MAP_FAILED ? nullptr : static_cast<Session*>(address);
}

void detach_mapping(void* address, size_t bytes) {
  // If this fails the file stays mapped, which only keeps it open.
  (void)mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

bool name_segment(const char* stream_path, uint64_t offset_bytes, char (&segment_path)[PATH_MAX]) {
  return std::snprintf(segment_path, PATH_MAX, "%s.%" PRIu64, stream_path, offset_bytes / kSegmentBytes) <
         PATH_MAX;
}

std::string xclbin_file_name(const uint8_t (&uuid)[16]) {
  char hex[33];
  for (size_t i = 0; i < sizeof uuid; ++i) std::snprintf(hex + 2 * i, 3, "%02x", uuid[i]);
  return std::string(hex) + ".xclbin";
}

uint64_t start_ticks_in(const char* stat_path) {
  char text[512] = "";
  const std::string_view stat = read_start_of(stat_path, text, sizeof text - 1);
  size_t at = stat.rfind(") ");
  if (at == std::string::npos || stat[at + 2] == 'Z') return 0;
  constexpr int kFieldsBeforeStartTime = 20;
  for (int field = 0; field < kFieldsBeforeStartTime && at != std::string::npos; ++field)
    at = stat.find(' ', at + 1);
  return at == std::string::npos ? 0 : std::strtoull(text + at, nullptr, 10);
}

int32_t mpi_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"})
    if (const char* value = getenv(name)) return atoi(value);
  return -1;
}

}  // namespace xferprof::journal
