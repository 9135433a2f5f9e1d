#include "core/journal/reader.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "core/journal/files.h"

namespace xferprof::journal {
namespace {

constexpr size_t kBufferBytes = size_t{4} * kMaxRecordBytes;
// A pipe in a file's place must not hang the reader.
constexpr int kReadFlags = O_RDONLY | O_NONBLOCK;

[[noreturn]] void fail_on(const std::string& path) {
  throw std::runtime_error("cannot read " + path + ": " + std::strerror(errno));
}

bool ends_with(std::string_view name, std::string_view suffix) {
  return name.size() > suffix.size() && name.substr(name.size() - suffix.size()) == suffix;
}

}  // namespace

StreamReader::StreamReader(std::string path, uint64_t from_bytes)
    : path_(std::move(path)), fetched_bytes_(from_bytes), total_bytes_(from_bytes) {
  refresh();
}

void StreamReader::refresh() {
  if (damaged_) return;
  const File file(path_.c_str(), kReadFlags);
  if (!file) fail_on(path_);
  StreamHeader header{};
  // A writer that was killed while it made the file has left zeros, or less.
  if (!file.read_at(&header, sizeof header, 0) || header.magic == 0) return;
  segmented_ = header.magic == kSegmentedMagic;
  damaged_ = (header.magic != kStreamMagic && !segmented_) || header.version != kVersion;
  if (damaged_) return;
  log_offset_bytes_ = header.log_offset_bytes;
  total_bytes_ = std::max<uint64_t>(total_bytes_, header.written_bytes);
}

void StreamReader::drop_buffer() {
  buffer_ = std::vector<uint64_t>();
  position_bytes_ = filled_bytes_ = 0;
}

void StreamReader::put_back(const Head& record) {
  fetched_bytes_ -= filled_bytes_ - position_bytes_ + record.words * size_t{8};
  drop_buffer();
}

// Returns 0 if the segment is cut short.
size_t StreamReader::fetch_from_segment(char* data, uint64_t most_bytes) const {
  char path[PATH_MAX];
  if (!name_segment(path_.c_str(), fetched_bytes_, path)) return 0;
  const File file(path, kReadFlags);
  if (!file) fail_on(path);
  const uint64_t offset_bytes = fetched_bytes_ % kSegmentBytes;
  const ssize_t bytes = pread(file.descriptor(), data, std::min(most_bytes, kSegmentBytes - offset_bytes),
                              static_cast<off_t>(offset_bytes));
  if (bytes < 0) fail_on(path);
  return bytes;
}

// Appends to the buffer from the log or, beyond its end, from the ring.
bool StreamReader::fill(size_t wanted_bytes) {
  while (filled_bytes_ - position_bytes_ < wanted_bytes) {
    if (fetched_bytes_ == total_bytes_) return false;
    buffer_.resize((std::min<uint64_t>(kBufferBytes, total_bytes_) + 7) / 8);
    char* data = reinterpret_cast<char*>(buffer_.data());
    std::memmove(data, data + position_bytes_, filled_bytes_ -= position_bytes_);
    position_bytes_ = 0;

    const File file(path_.c_str(), kReadFlags);
    struct stat status {};
    StreamHeader before{};
    StreamHeader after{};
    if (!file || fstat(file.descriptor(), &status) != 0 || !file.read_at(&before, sizeof before, 0))
      fail_on(path_);
    const uint64_t logged_bytes = before.logged_bytes;
    const bool in_log = fetched_bytes_ < logged_bytes;
    const uint64_t most_bytes =
        std::min<uint64_t>(buffer_.size() * 8 - filled_bytes_,
                           (in_log ? std::min(logged_bytes, total_bytes_) : total_bytes_) - fetched_bytes_);
    if (in_log && segmented_) {
      const size_t bytes = fetch_from_segment(data + filled_bytes_, most_bytes);
      if (bytes == 0) return false;
      filled_bytes_ += bytes;
      fetched_bytes_ += bytes;
      continue;
    }
    const uint64_t offset_bytes =
        in_log ? log_offset_bytes_ + fetched_bytes_ : sizeof(StreamHeader) + fetched_bytes_ - logged_bytes;
    const uint64_t limit_bytes = std::min<uint64_t>(status.st_size, in_log ? UINT64_MAX : log_offset_bytes_);
    if (offset_bytes >= limit_bytes) return false;
    const size_t bytes = std::min(most_bytes, limit_bytes - offset_bytes);
    if (!file.read_at(data + filled_bytes_, bytes, offset_bytes) || !file.read_at(&after, sizeof after, 0))
      fail_on(path_);
    if (!in_log && after.logged_bytes != logged_bytes) continue;  // the ring was emptied under us
    filled_bytes_ += bytes;
    fetched_bytes_ += bytes;
  }
  return true;
}

const Head* StreamReader::next() {
  const auto head = [this] { return reinterpret_cast<const Head*>(buffer_.data() + position_bytes_ / 8); };
  const auto holds = [this](size_t bytes) { return filled_bytes_ - position_bytes_ >= bytes || fill(bytes); };
  while (!damaged_ && holds(sizeof(Head))) {
    const size_t bytes = head()->words * size_t{8};
    const size_t most_bytes = kMaxRecordBytes + (head()->type == Type::padding ? sizeof(Head) : 0);
    if (head()->type == Type::none || bytes < sizeof(Head) || bytes > most_bytes || !holds(bytes)) break;
    const Head* record = head();
    position_bytes_ += bytes;
    if (record->type != Type::padding) return record;
  }
  damaged_ = damaged_ || position_bytes_ != filled_bytes_ || fetched_bytes_ != total_bytes_;
  drop_buffer();
  return nullptr;
}

std::unique_ptr<Session> read_session(const std::string& folder) {
  auto session = std::make_unique<Session>();
  read_session_into(folder, *session);
  return session;
}

void read_session_into(const std::string& folder, Session& session) {
  const std::string path = folder + "/session";
  const File file(path.c_str(), kReadFlags);
  if (!file) fail_on(path);
  if (pread(file.descriptor(), &session, sizeof(Session), 0) < kShortestSessionBytes ||
      session.magic != kSessionMagic)
    throw std::runtime_error(path + " is damaged, or is not part of a journal");
  if (session.version != kVersion)
    throw std::runtime_error(folder + " has journal format " + std::to_string(session.version) +
                             ", from a later xferprof: upgrade to read it");
}

std::vector<ProcessFiles> list_processes(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(folder.c_str()), closedir);
  if (!directory) fail_on(folder);
  std::map<std::string, ProcessFiles> by_token;
  while (const dirent* entry = readdir(directory.get())) {
    const std::string name = entry->d_name;
    const std::string token = name.substr(0, name.find('.'));
    if (ends_with(name, ".names")) by_token[token].names = folder + "/" + name;
    if (ends_with(name, ".events")) by_token[token].events.push_back(folder + "/" + name);
  }
  std::vector<ProcessFiles> processes;
  for (auto& [token, files] : by_token) {
    std::sort(files.events.begin(), files.events.end());
    processes.push_back(std::move(files));
  }
  return processes;
}

}  // namespace xferprof::journal
