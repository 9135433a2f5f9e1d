// Appends records to one stream. It is used by one thread at a time, and never fails: where the file cannot
// be written, the session is cut short and the records go nowhere.
#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>

#include "core/journal/layout.h"
#include "core/journal/records.h"

namespace xferprof::journal {

class Writer {
 public:
  // Small enough to stay in the cache, large enough to make the system calls of emptying it rare.
  static constexpr size_t kMappedBytes = size_t{128} * 1024;

  // Throws std::bad_alloc if there is not even memory.
  Writer(std::string path, Session& session);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  // Room for a record and its tail, with type and size filled in and the rest zero. Fill it, then commit().
  template <class Record>
  Record& begin(int64_t time_ns, uint32_t id = 0, size_t tail_bytes = 0) {
    const size_t bytes = (sizeof(Record) + tail_bytes + 7) & ~size_t{7};
    if (__builtin_expect(used_bytes_ + bytes > kRingBytes, 0)) empty_ring();
    last_ = reinterpret_cast<Head*>(ring_ + used_bytes_);
    if (tail_bytes != 0) std::memset(ring_ + used_bytes_ + bytes - 8, 0, 8);
    auto* record = new (last_) Record{{Record::kType, 0, static_cast<uint16_t>(bytes / 8), id, time_ns}};
    used_bytes_ += bytes;
    return *record;
  }
  void commit() { header_->written_bytes.store(logged_bytes_ + used_bytes_, std::memory_order_release); }

  // Writes a record whose head is in order but for type and size.
  template <class Record>
  void write(Record record) {
    auto& stored = begin<Record>(0);
    record.head.type = stored.head.type;
    record.head.words = stored.head.words;
    stored = record;
    commit();
  }

  // The same with a string for its tail, cut if it is too long.
  template <class Record>
  void write(Record record, std::string_view text) {
    text = text.substr(0, kMaxRecordBytes - sizeof(Record) - 8);
    auto& stored = begin<Record>(0, 0, text.size() + 1);
    record.head.type = stored.head.type;
    record.head.words = stored.head.words;
    stored = record;
    std::copy(text.begin(), text.end(), reinterpret_cast<char*>(&stored + 1));
    commit();
  }

  // The last record, if it is of this type. It may still be changed.
  template <class Record>
  Record* last() {
    return last_ != nullptr && last_->type == Record::kType ? reinterpret_cast<Record*>(last_) : nullptr;
  }

  // Lets go of the file. Any thread may call it, also while another writes.
  void detach();

 private:
  static constexpr size_t kRingBytes = kMappedBytes - sizeof(StreamHeader);
  void empty_ring();

  char* ring_ = nullptr;
  size_t used_bytes_ = 0;
  uint64_t logged_bytes_ = 0;
  StreamHeader* header_ = nullptr;
  Head* last_ = nullptr;
  Session& session_;
  std::string path_;
  std::atomic<bool> attached_{false};
};

// The head of a record for Writer::write.
template <class Id = uint32_t>
constexpr Head at(int64_t time_ns, Id id = {}, uint8_t flags = 0) {
  return {Type::none, flags, 0, static_cast<uint32_t>(id), time_ns};
}

}  // namespace xferprof::journal
