#include "core/common/file_kind.h"

#include <fstream>

#include "core/common/strings.h"

namespace xferprof {

FileKind trace_kind() {
  const auto recognises = [](std::string_view head) {
    constexpr size_t kApplicationIdAt = 68;  // in SQLite's header
    return begins_with(head, "SQLite format 3") && head.size() > kApplicationIdAt &&
           begins_with(head.substr(kApplicationIdAt), "XFPR");
  };
  // SQLite's write-ahead log and its rollback journal.
  return {"an xferprof trace", recognises, {{"-wal", "\x37\x7f\x06"}, {"-journal", "\xd9\xd5\x05\xf9"}}};
}

std::string head_of_file(const std::string& path) {
  std::string bytes(4096, '\0');
  std::ifstream file(path, std::ios::binary);
  bytes.resize(file.read(bytes.data(), static_cast<std::streamsize>(bytes.size())).gcount());
  return bytes;
}

}  // namespace xferprof
