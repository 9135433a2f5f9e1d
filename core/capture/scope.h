// What every hook is made of: the one nesting guard, and the records of a call's begin and end.
#pragma once

#include "core/capture/names.h"
#include "core/capture/python_sites.h"
#include "core/capture/sites.h"

namespace xferprof::capture {

// The extent of a hook. Within it, other hooks of that API on this thread only pass their calls on. It is
// true if the call is to be recorded; what is known of objects is kept up either way.
class Scope {
 public:
  [[gnu::always_inline]] explicit Scope(Api api)
      : origin_{__builtin_return_address(0), static_cast<const char*>(__builtin_dwarf_cfa())},
        outer_inside_(this_thread.inside),
        nested_((outer_inside_ & bit_of(api)) != 0) {
    this_thread.inside |= bit_of(api);
    if (!nested_ && is_recording() && (writer_ = thread_writer()) != nullptr) ++this_thread.holds;
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    this_thread.inside = outer_inside_;
    if (writer_ != nullptr) --this_thread.holds;
  }

  explicit operator bool() const { return writer_ != nullptr; }
  bool nested() const { return nested_; }
  Writer& writer() const { return *writer_; }

  Caller caller() const {
    if (!python_is_present.load(std::memory_order_acquire)) return find_caller(origin_);
    Caller found = find_caller(origin_);
    if (const Site site = found.is_opencl_on_xrt ? Site::none : python_site(); site != Site::none)
      found.site = site;
    return found;
  }

  static constexpr uint8_t bit_of(Api api) { return 1U << static_cast<unsigned>(api); }

 private:
  Origin origin_;
  Writer* writer_ = nullptr;
  uint8_t outer_inside_;
  bool nested_;
};

// The extent of a callback into the program, whose calls are its own even if a hook is under way below it.
class Reentry {
 public:
  Reentry() : inside_(std::exchange(this_thread.inside, 0)) {}
  Reentry(const Reentry&) = delete;
  Reentry& operator=(const Reentry&) = delete;
  ~Reentry() { this_thread.inside = inside_; }

 private:
  uint8_t inside_;
};

// Records a call, if the scope does. One that is left without returned() has thrown, and is marked as failed.
class Call {
 public:
  Call(const Scope& scope, Function& function) {
    if (scope) begin<CallBegin>(scope, function, [](CallBegin&) {});
  }
  // A call that is one transfer.
  Call(const Scope& scope, Function& function, Direction direction, Key buffer, uint64_t bytes,
       uint64_t offset_bytes) {
    if (!scope) return;
    begin<Sync>(scope, function, [&](Sync& record) {
      record.direction = direction;
      record.buffer = buffer;
      record.bytes = bytes;
      record.offset_bytes = offset_bytes;
    });
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (writer_ == nullptr) return;
    writer_->begin<CallEnd>(returned_ ? time_ns_ : now_ns(), result_).head.flags = flags_;
    writer_->commit();
  }

  // When it began or, after returned(), ended.
  int64_t time_ns() const { return time_ns_; }

  // Stops the clock: what the hook does after this is not the call's time.
  [[gnu::always_inline]] void returned(bool failed = false) {
    if (writer_ != nullptr) time_ns_ = now_ns();
    returned_ = true;
    flags_ = failed ? CallEnd::kFailed : 0;
  }
  template <class Result>
  Result returned(Result result, bool failed) {
    returned(failed);
    result_ = static_cast<uint32_t>(result);
    flags_ |= CallEnd::kHasResult;
    return result;
  }

  void detail(Key buffer, int64_t bytes, Text text = Text::none) {
    if (writer_ != nullptr) writer_->write(CallDetail{at(time_ns_), buffer, bytes, text});
  }

 private:
  template <class Record, class Fill>
  void begin(const Scope& scope, Function& function, Fill fill) {
    writer_ = &scope.writer();
    const Caller caller = scope.caller();
    auto& record = writer_->begin<Record>(0, function.id());
    record.head.flags = caller.is_opencl_on_xrt ? kInternal : 0;
    record.site = caller.site;
    fill(record);
    record.head.time_ns = time_ns_ = now_ns();
    writer_->commit();
  }

  Writer* writer_ = nullptr;
  int64_t time_ns_ = 0;
  uint32_t result_ = 0;
  uint8_t flags_ = CallEnd::kFailed;
  bool returned_ = false;
};

// Records a short call that began at start_ns and has just returned, as one with those right before it.
// Returns the present time.
int64_t record_burst(const Scope& scope, Function& function, int64_t start_ns, uint32_t count = 1);

}  // namespace xferprof::capture
