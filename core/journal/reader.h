// Reads a journal, which may be damaged or still growing. Failures are std::runtime_error.
#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/journal/layout.h"
#include "core/journal/records.h"

namespace xferprof::journal {

// The record as its type; null if it is too short for it.
template <class Record>
const Record* record_as(const Head& head) {
  return head.words * size_t{8} >= sizeof(Record) ? reinterpret_cast<const Record*>(&head) : nullptr;
}

template <class Record>
std::string_view tail_of(const Record& record) {
  return {reinterpret_cast<const char*>(&record + 1), record.head.words * size_t{8} - sizeof(Record)};
}

template <size_t kBytes>
std::string_view text_of(const char (&field)[kBytes]) {
  return {field, strnlen(field, kBytes)};
}

template <class Record>
std::string_view text_of(const Record& record) {
  const std::string_view tail = tail_of(record);
  return tail.substr(0, tail.find('\0'));
}

// The records that a stream held when it was opened, or last refreshed. No descriptor stays open, as there
// may be thousands.
class StreamReader {
 public:
  // `from_bytes` is an earlier reader's read_bytes().
  explicit StreamReader(std::string path, uint64_t from_bytes = 0);

  // Valid until the next call; null after the last whole record.
  const Head* next();
  // Takes back the record that next() has just returned, which will be read anew.
  void put_back(const Head& record);
  // Takes in what has been written since.
  void refresh();
  // Whether it ended early, at something that is no record.
  bool damaged() const { return damaged_; }
  uint64_t read_bytes() const { return fetched_bytes_ - filled_bytes_ + position_bytes_; }
  uint64_t unread_bytes() const { return total_bytes_ - read_bytes(); }

 private:
  bool fill(size_t wanted_bytes);
  size_t fetch_from_segment(char* data, uint64_t most_bytes) const;
  void drop_buffer();

  std::string path_;
  std::vector<uint64_t> buffer_;
  size_t position_bytes_ = 0;  // in buffer_
  size_t filled_bytes_ = 0;
  uint64_t fetched_bytes_ = 0;  // of the stream
  uint64_t total_bytes_ = 0;
  uint64_t log_offset_bytes_ = 0;
  bool segmented_ = false;
  bool damaged_ = false;
};

struct ProcessFiles {
  std::string names;
  std::vector<std::string> events;
};

// A copy of the session.
std::unique_ptr<Session> read_session(const std::string& folder);
void read_session_into(const std::string& folder, Session& session);
// In the order in which they began to record.
std::vector<ProcessFiles> list_processes(const std::string& folder);

}  // namespace xferprof::journal
