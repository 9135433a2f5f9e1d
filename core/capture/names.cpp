#include "core/capture/names.h"

#include <deque>
#include <functional>
#include <unordered_map>

#include "core/capture/guarded.h"
#include "core/capture/locks.h"

namespace xferprof::capture {
namespace {

struct Names {
  std::deque<std::function<void(Writer&)>> all;
  std::unordered_map<std::string, Text> texts;
  Writer* writer = nullptr;
};

// The caller holds journal_lock.
template <class Record>
uint32_t remember_name(Record record, std::string_view text = {}) {
  auto& names = immortal<Names>();
  record.head.id = static_cast<uint32_t>(names.all.size() + 1);
  names.all.emplace_back([record, tail = std::string(text)](Writer& writer) { writer.write(record, tail); });
  if (names.writer != nullptr) names.all.back()(*names.writer);
  return record.head.id;
}

}  // namespace

Text intern(std::string_view text) {
  Text id = Text::none;
  if (text.empty()) return id;
  guarded([&] {
    const JournalLocked locked(journal_lock);
    Text& known = immortal<Names>().texts[std::string(text)];
    if (known == Text::none) known = Text{remember_name(TextName{}, text)};
    id = known;
  });
  return id;
}

uint32_t Function::introduce() {
  guarded([&] {
    const JournalLocked locked(journal_lock);
    if (id_ == 0) id_ = remember_name(FunctionName{{}, api_, role_}, name_);
  });
  return id_;
}

uint32_t add_name(Module record, std::string_view path) {
  const JournalLocked locked(journal_lock);
  return remember_name(record, path);
}

Site add_name(CodeSite record) {
  const JournalLocked locked(journal_lock);
  return Site{remember_name(record)};
}

Site add_name(SourceSite record) {
  const JournalLocked locked(journal_lock);
  return Site{remember_name(record)};
}

void add_name(FileAlias record) {
  const JournalLocked locked(journal_lock);
  remember_name(record);
}

void send_names_to(Writer* writer) {
  auto& names = immortal<Names>();
  names.writer = writer;
  if (writer != nullptr)
    for (const auto& write : names.all) write(*writer);
}

void note(Severity severity, std::string_view kind, std::string_view message) {
  const Note record{at(now_ns(), 0, static_cast<uint8_t>(severity)), intern(kind), intern(message)};
  if (Writer* writer = thread_writer()) writer->write(record);
}

}  // namespace xferprof::capture
