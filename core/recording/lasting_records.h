// Of one process's records so far, those that its later ones build on: the objects that exist, and the
// operations, calls and regions that have not ended. They are all that must be kept of what is dropped.
#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "core/journal/reader.h"

namespace xferprof {

// Whole records, one after another.
class Records {
 public:
  void add(const journal::Head& record);
  void clear() { words_.clear(); }
  bool empty() const { return words_.empty(); }
  journal::Head& first() { return *reinterpret_cast<journal::Head*>(words_.data()); }
  const journal::Head& first() const { return *reinterpret_cast<const journal::Head*>(words_.data()); }
  void for_each(const std::function<void(const journal::Head&)>& visit) const;

 private:
  std::vector<uint64_t> words_;
};

using RecordSink = std::function<void(const journal::Head&)>;

// Where one stream stands.
struct ThreadContext {
  journal::Thread thread{};
  std::vector<Records> ranges;
  std::vector<journal::Sync> calls;  // a CallBegin is the start of one
  journal::CallBegin burst{};        // if it is the present call
  journal::Key backing{};            // what XRT has made in this call for a cl_mem that is yet to come

  // The records that bring a new reader here.
  void retell(const RecordSink& sink) const;
};

// An operation or a call that has not ended.
struct OpenWork {
  enum class Kind : uint8_t { call, transfer, run };
  Kind kind;
  int64_t since_ns;
  journal::CallBegin call;  // without a type if it is not known
  journal::Text kernel;
};

class LastingRecords {
 public:
  // In order of time.
  void take(ThreadContext& context, const journal::Head& head);
  // The records that bring a new reader here, as one stream.
  void retell(const RecordSink& sink) const;
  // Not the runs that may rightly never end.
  std::vector<OpenWork> open_operations() const;
  bool has_exited() const { return has_exited_; }

 private:
  using Subject = std::tuple<journal::Type, uint64_t, uint64_t>;
  struct Kept {
    uint64_t position = 0;
    journal::Thread thread{};
    journal::CallBegin call{};
    Records records;
    uint64_t taken = 0;  // records, of an operation
  };

  Kept& keep(const ThreadContext& context, Subject subject, const journal::Head& head);
  void take_buffer(ThreadContext& context, const journal::Buffer& record);
  void take_object(ThreadContext& context, const journal::Head& head);
  void take_operation(const ThreadContext& context, const journal::Head& head);

  std::map<Subject, Kept> objects_;
  std::map<uint32_t, Kept> operations_;
  uint64_t positions_ = 0;
  bool has_exited_ = false;
};

}  // namespace xferprof
