#include "core/observe/stack_names.h"

#include <sys/stat.h>

namespace xferprof::observe {

using journal::at;
using journal::Site;

// Memory and disk must stay flat in a run of days. Beyond this, a new stack ends at its last known frame.
constexpr size_t kMostNamedFrames = 1 << 17;

uint32_t StackNames::module(std::string_view path) {
  if (const auto known = modules_.find(path); known != modules_.end()) return known->second;
  struct stat file {};
  stat(std::string(path).c_str(), &file);
  const int64_t changed_ns = int64_t{file.st_mtim.tv_sec} * 1'000'000'000 + file.st_mtim.tv_nsec;
  writer_.write(journal::Module{at(0, ++last_id_), file.st_size, changed_ns}, path);
  return modules_[std::string(path)] = last_id_;
}

journal::Text StackNames::text(const std::string& text) {
  if (frames_.size() == kMostNamedFrames && texts_.count(text) == 0) return journal::Text::none;
  journal::Text& id = texts_[text];
  if (id == journal::Text::none)
    writer_.write(journal::TextName{at(0, id = journal::Text{++last_id_})}, text);
  return id;
}

template <class Record>
Site StackNames::frame(uint32_t within, uint64_t place, Record record) {
  const auto key = std::tuple(record.outer, within, place);
  if (const auto known = frames_.find(key); known != frames_.end()) return known->second;
  if (frames_.size() == kMostNamedFrames) return record.outer;
  record.head.id = ++last_id_;
  writer_.write(record);
  return frames_[key] = Site{last_id_};
}

Site StackNames::name(const std::vector<CodeAddress>& frames) {
  Site outer = Site::none;
  for (auto each = frames.rbegin(); each != frames.rend(); ++each) {
    const uint32_t within = module(each->path);
    outer = frame(within, each->address, journal::StackFrame{{}, outer, within, each->address});
  }
  return outer;
}

Site StackNames::name(const std::vector<PythonFrame>& frames) {
  Site outer = Site::none;
  for (auto each = frames.rbegin(); each != frames.rend(); ++each) {
    const journal::SourceSite site{{}, text(each->file), text(each->function), each->line, outer};
    outer =
        frame(static_cast<uint32_t>(site.file), static_cast<uint64_t>(site.function) << 32 | site.line, site);
  }
  return outer;
}

}  // namespace xferprof::observe
