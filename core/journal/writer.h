// Appends records to one stream. It is used by one thread at a time, and never fails: where the file cannot
// be written, the session is cut short and the records go nowhere. It takes no memory from malloc, and a
// signal handler on its thread may call write_anywhere() at any moment.
#pragma once

#include <algorithm>
#include <climits>
#include <cstring>
#include <string_view>

#include "core/journal/layout.h"
#include "core/journal/records.h"

namespace xferprof::journal {

class Writer {
 public:
  // Small enough to stay in the cache, large enough to make the system calls of emptying it rare.
  static constexpr size_t kRingBytes = size_t{128} * 1024;
  static constexpr size_t kMappedBytes = sizeof(StreamHeader) + kRingBytes;
  // The kernel takes a third less time over whole rings at multiples of their size.
  static constexpr size_t kLogOffsetBytes = 2 * kRingBytes;

  // Throws std::bad_alloc if there is not even memory.
  Writer(std::string_view path, Session& session);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  // Room for a record and its tail, with type and size filled in and the rest zero. Fill it, then commit().
  template <class Record>
  Record& begin(int64_t time_ns, uint32_t id = 0, size_t tail_bytes = 0) {
    open();
    return fill_head<Record>(reserve(padded(sizeof(Record) + tail_bytes)), time_ns, id, tail_bytes);
  }
  void commit() {
    publish();
    if (__builtin_expect(waiting_bytes_.load(std::memory_order_relaxed) != 0, 0)) write_waiting();
  }

  // Writes a record whose head is in order but for type and size.
  template <class Record>
  void write(Record record) {
    copy_into(begin<Record>(0), record, {});
    commit();
  }

  // The same with a string for its tail, cut if it is too long.
  template <class Record>
  void write(Record record, std::string_view text) {
    text = text.substr(0, kMaxRecordBytes - sizeof(Record) - 8);
    copy_into(begin<Record>(0, 0, text.size() + 1), record, text);
    commit();
  }

  // The same for a caller that may be a signal handler. If it has interrupted the writing of another record,
  // this one waits, and follows when that is committed.
  template <class Record>
  void write_anywhere(Record record, std::string_view text = {}) {
    if (!is_open_.load(std::memory_order_relaxed) && waiting_bytes_.load(std::memory_order_relaxed) == 0)
      return write(record, text);
    text = text.substr(0, kMaxRecordBytes - sizeof(Record) - 8);
    if (char* place = reserve_waiting(padded(sizeof(Record) + text.size() + 1)))
      copy_into(fill_head<Record>(place, 0, 0, text.size() + 1), record, text);
  }

  // A record of any type, as it is.
  void copy(const Head& record) {
    open();
    std::memcpy(reserve(record.words * size_t{8}), &record, record.words * size_t{8});
    commit();
  }

  // The last record, if it is of this type. It may be changed until commit(), or the next record's.
  template <class Record>
  Record* reopen_last() {
    open();
    return last_ != nullptr && last_->type == Record::kType ? reinterpret_cast<Record*>(last_) : nullptr;
  }

  // Lets go of the file. Any thread may call it, also while another writes.
  void detach();

 private:
  static constexpr size_t padded(size_t bytes) { return (bytes + 7) & ~size_t{7}; }
  template <class Record>
  static Record& fill_head(char* place, int64_t time_ns, uint32_t id, size_t tail_bytes) {
    const size_t bytes = padded(sizeof(Record) + tail_bytes);
    if (tail_bytes != 0) std::memset(place + bytes - 8, 0, 8);
    return *new (place) Record{{Record::kType, 0, static_cast<uint16_t>(bytes / 8), id, time_ns}};
  }
  template <class Record>
  static void copy_into(Record& stored, Record record, std::string_view text) {
    record.head.type = stored.head.type;
    record.head.words = stored.head.words;
    stored = record;
    std::copy(text.begin(), text.end(), reinterpret_cast<char*>(&stored + 1));
  }

  void open() {
    is_open_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  char* reserve(size_t bytes) {
    if (__builtin_expect(used_bytes_ + bytes > kRingBytes - sizeof(Head), 0)) empty_ring();
    char* place = ring_ + used_bytes_;
    last_ = reinterpret_cast<Head*>(place);
    used_bytes_ += bytes;
    return place;
  }
  void publish() {
    header_->written_bytes.store(logged_bytes_ + used_bytes_, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    is_open_.store(false, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  void empty_ring();
  bool append_ring_to_log();
  // Null if there is no room, which cuts the session short.
  char* reserve_waiting(size_t bytes);
  void write_waiting();

  char* ring_ = nullptr;
  size_t used_bytes_ = 0;
  uint64_t logged_bytes_ = 0;
  StreamHeader* header_ = nullptr;
  Head* last_ = nullptr;
  Session& session_;
  std::atomic<bool> attached_{false};
  std::atomic<bool> is_open_{false};  // a record is being written
  std::atomic<size_t> waiting_bytes_{0};
  char path_[PATH_MAX];
  char segment_path_[PATH_MAX];  // a handler's stack may be small
  alignas(Head) char waiting_[4 * kMaxRecordBytes];
};

// The head of a record for Writer::write.
template <class Id = uint32_t>
constexpr Head at(int64_t time_ns, Id id = {}, uint8_t flags = 0) {
  return {Type::none, flags, 0, static_cast<uint32_t>(id), time_ns};
}

}  // namespace xferprof::journal
