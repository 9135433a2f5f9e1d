#include "core/recording/lasting_records.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace xferprof {
namespace {

using journal::Head;
using journal::Type;

// Some operations are never seen to end, and some regions never closed. They must not add up for ever.
constexpr size_t kMostOpenOperations = 1 << 14;
constexpr size_t kDeepestNesting = 256;
constexpr uint64_t kMostRecordsOfAnOperation = 256;

// A Sync and a Burst begin as a CallBegin does.
template <class Record>
journal::CallBegin as_call(const Record& record) {
  journal::CallBegin call{record.head, record.site};
  call.head.type = Type::call_begin;
  call.head.words = sizeof call / 8;
  return call;
}

// The first field after the head, which is the key in records that have one.
uint64_t key_in(const Head& head) {
  const auto* record = journal::record_as<journal::Free>(head);
  return record == nullptr ? 0 : static_cast<uint64_t>(record->key);
}

}  // namespace

void Records::add(const Head& record) {
  const auto* words = reinterpret_cast<const uint64_t*>(&record);
  words_.insert(words_.end(), words, words + record.words);
}

void Records::for_each(const RecordSink& visit) const {
  for (size_t at = 0; at < words_.size();) {
    const auto& record = *reinterpret_cast<const Head*>(&words_[at]);
    visit(record);
    at += record.words;
  }
}

void ThreadContext::retell(const RecordSink& sink) const {
  if (thread.head.type != Type::none) sink(thread.head);
  for (const Records& range : ranges) sink(range.first());
  for (const journal::Sync& call : calls) sink(call.head);
}

// A record that replaces another takes its place in the order, so that what refers to it still follows it.
LastingRecords::Kept& LastingRecords::keep(const ThreadContext& context, Subject subject, const Head& head) {
  Kept& kept = objects_.try_emplace(subject, Kept{++positions_}).first->second;
  kept.thread = context.thread;
  kept.records.clear();
  kept.records.add(head);
  return kept;
}

void LastingRecords::take_buffer(ThreadContext& context, const journal::Buffer& record) {
  const Subject subject(Type::buffer, key_in(record.head), 0);
  const bool earlier = (record.head.flags & journal::Buffer::kEarlier) != 0;
  if (earlier && objects_.count(subject) != 0) return;
  objects_.erase(subject);
  if (!earlier) objects_.erase({Type::buffer_name, key_in(record.head), 0});
  keep(context, subject, record.head);
  if ((record.head.flags & journal::Buffer::kForOpencl) != 0) {
    if (record.owner == journal::Key::none && !context.calls.empty()) context.backing = record.key;
    return;
  }
  // Only their common call joined the two, and that is not kept.
  const auto backing =
      objects_.find({Type::buffer, static_cast<uint64_t>(std::exchange(context.backing, {})), 0});
  if (backing == objects_.end()) return;
  reinterpret_cast<journal::Buffer&>(backing->second.records.first()).owner = record.key;
  backing->second.position = ++positions_;
}

void LastingRecords::take_object(ThreadContext& context, const Head& head) {
  switch (head.type) {
    case Type::buffer:
      if (const auto* record = journal::record_as<journal::Buffer>(head)) take_buffer(context, *record);
      return;
    case Type::free:
      for (const Type type : {Type::buffer, Type::buffer_name}) objects_.erase({type, key_in(head), 0});
      return;
    case Type::range_end:
      objects_.erase({Type::range_begin, key_in(head), 0});
      return;
    case Type::pause:
      head.id != 0 ? void(keep(context, {head.type, 0, 0}, head)) : void(objects_.erase({head.type, 0, 0}));
      return;
    case Type::scheduled:
      if (const Subject thread(head.type, key_in(head), head.id); head.flags == 0) {
        objects_.erase(thread);
      } else {
        keep(context, thread, head);
      }
      return;
    case Type::xclbin:
      // Its kernels' bits follow it anew, unless it is the one that was loaded already.
      if (const auto loaded = objects_.find({head.type, key_in(head), 0});
          loaded != objects_.end() && head.words == loaded->second.records.first().words &&
          std::memcmp(&head + 1, &loaded->second.records.first() + 1, head.words * size_t{8} - sizeof head) !=
              0)
        objects_.erase(objects_.lower_bound({Type::kernel_cus, key_in(head), 0}),
                       objects_.upper_bound({Type::kernel_cus, key_in(head), UINT64_MAX}));
      [[fallthrough]];
    case Type::device:
    case Type::queue:
    case Type::buffer_name:
    case Type::range_begin:
    case Type::note:
    case Type::exit:
      has_exited_ = has_exited_ || head.type == Type::exit;
      keep(context, {head.type, key_in(head), 0}, head);
      return;
    case Type::kernel_cus:
    case Type::hardware_context:
    case Type::kernel_argument:
      keep(context, {head.type, key_in(head), head.id}, head);
      return;
    default:
      return;
  }
}

void LastingRecords::take_operation(const ThreadContext& context, const Head& head) {
  if (head.id == 0) return;
  if (head.type == Type::done || head.type == Type::completed ||
      (head.type == Type::enqueued && (head.flags & journal::Enqueued::kRefused) != 0))
    return void(operations_.erase(head.id));
  auto found = operations_.find(head.id);
  if (found == operations_.end()) {
    const bool begins = head.type == Type::command || head.type == Type::transfer ||
                        (head.type == Type::run && (head.flags & journal::Run::kSuspected) == 0);
    if (!begins || operations_.size() == kMostOpenOperations) return;
    const journal::CallBegin call = context.burst.head.type != Type::none || context.calls.empty()
                                        ? context.burst
                                        : as_call(context.calls.back());
    found = operations_.emplace_hint(operations_.end(), head.id, Kept{++positions_, context.thread, call});
  }
  if (++found->second.taken <= kMostRecordsOfAnOperation) found->second.records.add(head);
}

void LastingRecords::take(ThreadContext& context, const Head& head) {
  switch (head.type) {
    case Type::thread:
      context = {journal::Thread{head}};
      context.thread.head.words = sizeof context.thread / 8;
      return;
    case Type::call_begin:
    case Type::sync:
      context.burst = {};
      if (context.calls.size() == kDeepestNesting) context.calls.pop_back();
      if (head.words * size_t{8} <= sizeof(journal::Sync))
        std::memcpy(static_cast<void*>(&context.calls.emplace_back()), &head, head.words * size_t{8});
      return;
    case Type::call_end:
      context.burst = {};
      if (!context.calls.empty()) context.calls.pop_back();
      if (context.calls.empty()) context.backing = {};
      return;
    case Type::burst:
      if (const auto* burst = journal::record_as<journal::Burst>(head)) context.burst = as_call(*burst);
      return;
    case Type::range_begin:
      if (key_in(head) != 0) return take_object(context, head);
      if (context.ranges.size() < kDeepestNesting) context.ranges.emplace_back().add(head);
      return;
    case Type::range_end:
      if (key_in(head) != 0) return take_object(context, head);
      if (!context.ranges.empty()) context.ranges.pop_back();
      return;
    case Type::command:
    case Type::transfer:
    case Type::run:
    case Type::enqueued:
    case Type::busy:
    case Type::done:
    case Type::completed:
      return take_operation(context, head);
    default:
      return take_object(context, head);
  }
}

void LastingRecords::retell(const RecordSink& sink) const {
  std::map<uint64_t, const Kept*> in_order;
  for (const auto& [subject, kept] : objects_) in_order[kept.position] = &kept;
  for (const auto& [op, kept] : operations_) in_order[kept.position] = &kept;
  for (const auto& [position, kept] : in_order) {
    const bool has_call = kept->call.head.type != Type::none;
    if (kept->thread.head.type != Type::none) sink(kept->thread.head);
    if (has_call) sink(kept->call.head);
    kept->records.for_each(sink);
    if (has_call) sink({Type::call_end, 0, sizeof(journal::CallEnd) / 8, 0, kept->call.head.time_ns});
  }
}

std::vector<OpenWork> LastingRecords::open_operations() const {
  std::vector<OpenWork> open;
  for (const auto& [op, kept] : operations_) {
    std::optional<OpenWork> work;
    bool may_last = false;
    bool by_register = false;
    bool seen_busy = false;
    kept.records.for_each([&, call = kept.call](const Head& head) {
      seen_busy = seen_busy || head.type == Type::busy;
      if (head.type == Type::transfer) work = {OpenWork::Kind::transfer, head.time_ns, call, {}};
      const auto* run = head.type == Type::run ? journal::record_as<journal::Run>(head) : nullptr;
      if (run == nullptr) return;
      work = {OpenWork::Kind::run, head.time_ns, call, run->kernel};
      may_last = (head.flags & journal::Run::kContinuous) != 0;
      by_register = (head.flags & journal::Run::kByRegister) != 0;
    });
    // Hosts often start a core by its registers and never ask after it.
    if (work && !may_last && (seen_busy || !by_register)) open.push_back(*work);
  }
  return open;
}

}  // namespace xferprof
