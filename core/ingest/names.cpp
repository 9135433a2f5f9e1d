#include "core/ingest/names.h"

namespace xferprof::ingest {

using journal::Type;

// A bound for damaged journals, whose chains may be rings.
constexpr size_t kLongestChain = 64;

// Python's own code that only starts threads and tasks or imports modules, and our hooks.
static bool is_pythons_plumbing(const std::string& file) {
  const bool is_standard =
      file.find("/lib/python3") != std::string::npos && file.find("-packages/") == std::string::npos;
  const auto has = [&](const char* part) { return file.find(part) != std::string::npos; };
  return has("<frozen ") || has("/xferprof_pynq_hooks/") ||
         (is_standard && (has("/threading.py") || has("/runpy.py") || has("/concurrent/futures/") ||
                          has("/asyncio/") || has("/multiprocessing/")));
}

template <class Record>
void Names::keep(const journal::Head& head, Record Entry::*field) {
  if (const auto* record = journal::record_as<Record>(head)) {
    Entry& entry = entries_.back();
    entry.type = head.type;
    entry.*field = *record;
    entry.text = journal::text_of(*record);
  }
}

Names::Names(Catalog& catalog, SourceLines& lines, FileAliases& aliases, const std::string& path)
    : catalog_(catalog), lines_(lines), aliases_(aliases) {
  if (!path.empty()) reader_.emplace(path);
  read_on();
}

bool Names::read_on() {
  if (!reader_ || damaged_) return true;
  journal::StreamReader& reader = *reader_;
  reader.refresh();
  bool in_time = true;
  while (const journal::Head* head = reader.next()) {
    if (const auto* record =
            head->type == Type::process ? journal::record_as<journal::Process>(*head) : nullptr) {
      process_ = *record;
      command_ = journal::text_of(*record);
      continue;
    }
    if (head->id != entries_.size() + 1) break;
    entries_.emplace_back();
    switch (head->type) {
      case Type::text:
        entries_.back().type = Type::text;
        entries_.back().text = journal::text_of(*journal::record_as<journal::TextName>(*head));
        break;
      case Type::function:
        keep(*head, &Entry::function);
        break;
      case Type::module:
        keep(*head, &Entry::module);
        break;
      case Type::code_site:
        keep(*head, &Entry::code);
        break;
      case Type::source_site:
        keep(*head, &Entry::source);
        break;
      case Type::stack_frame:
        keep(*head, &Entry::frame);
        break;
      case Type::file_alias:
        if (const auto* alias = journal::record_as<journal::FileAlias>(*head)) {
          if (!string(alias->file).empty()) aliases_[string(alias->file)] = string(alias->alias);
          in_time = in_time && files_in_use_.count(alias->file) == 0;
        }
        break;
      default:
        break;
    }
  }
  damaged_ = reader.next() != nullptr || reader.damaged();
  return in_time;
}

Names::Entry* Names::find(uint32_t id, Type type) {
  return id - 1 < entries_.size() && entries_[id - 1].type == type ? &entries_[id - 1] : nullptr;
}

const std::string& Names::string(journal::Text text) const {
  static const std::string empty;
  const uint32_t position = number(text) - 1;
  return position < entries_.size() && entries_[position].type == Type::text ? entries_[position].text
                                                                             : empty;
}

TextId Names::text(journal::Text text) {
  Entry* entry = find(number(text), Type::text);
  if (entry != nullptr && entry->text_id == TextId::none) entry->text_id = catalog_.intern(entry->text);
  return entry != nullptr ? entry->text_id : TextId::none;
}

SourceLine Names::python_line(const journal::SourceSite& source) const {
  const auto alias = aliases_.find(string(source.file));
  return {alias != aliases_.end() ? alias->second : string(source.file), static_cast<int>(source.line),
          string(source.function)};
}

std::vector<SourceLine> Names::python_frames(const Entry& site) {
  std::vector<SourceLine> frames;
  for (const Entry* frame = &site; frame != nullptr && frames.size() < kLongestChain;
       frame = find(number(frame->source.outer), Type::source_site)) {
    files_in_use_.insert(frame->source.file);
    frames.push_back(python_line(frame->source));
  }
  return frames;
}

std::vector<SourceLine> Names::native_frames(const Entry& site) {
  // The chain is stored from its outer end.
  std::vector<const Entry*> chain;
  for (const Entry* frame = &site; frame != nullptr && chain.size() < kLongestChain;
       frame = find(number(frame->code.inner), Type::code_site))
    chain.push_back(frame);
  std::vector<SourceLine> frames;
  for (auto frame = chain.rbegin(); frame != chain.rend(); ++frame) {
    const Entry* module = find((*frame)->code.module, Type::module);
    if (module == nullptr) continue;
    const std::vector<SourceLine>& lines = lines_.find(
        {module->text, module->module.file_bytes, module->module.changed_ns}, (*frame)->code.address);
    frames.insert(frames.end(), lines.begin(), lines.end());
  }
  return frames;
}

SiteId Names::resolve(const Entry& site) {
  const std::vector<SourceLine> frames =
      site.type == Type::source_site ? python_frames(site) : native_frames(site);
  SiteId id = SiteId::none;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    const int64_t line = frame->file.empty() || frame->line <= 0 ? kUnknown : frame->line;
    id = catalog_.intern_site({{}, catalog_.intern(frame->file), catalog_.intern(frame->function), line, id});
  }
  return id;
}

Names::Entry* Names::find_frame(journal::Site site) {
  Entry* frame = find(number(site), Type::stack_frame);
  return frame != nullptr ? frame : find(number(site), Type::source_site);
}

std::vector<SourceLine> Names::sampled_frames(const Entry& frame) {
  if (frame.type == Type::source_site) {
    if (is_pythons_plumbing(string(frame.source.file))) return {};
    return {python_line(frame.source)};
  }
  const Entry* module = find(frame.frame.module, Type::module);
  if (module == nullptr || module->text.rfind('/', 0) != 0) return {};
  // As the interpreter starts and ends, it has no frames of Python, and its own mean nothing to the user.
  if (module->text.find("/python3", module->text.rfind('/')) != std::string::npos) return {};
  // It is asked as for a return address, which lies just beyond its instruction.
  std::vector<SourceLine> lines =
      lines_.find({module->text, module->module.file_bytes, module->module.changed_ns},
                  frame.frame.address + (sizeof(void*) == 4 ? 2 : 1));
  if (lines.size() != 1 || !lines[0].file.empty()) return lines;
  // All that has no name in a module is one function.
  lines[0].function = lines[0].function.substr(0, lines[0].function.rfind("+0x"));
  return lines[0].function == "_start" ? std::vector<SourceLine>() : lines;
}

SiteId Names::sampled_stack(journal::Site innermost) {
  std::vector<Entry*> unresolved;
  Entry* frame = find_frame(innermost);
  for (uint32_t id = number(innermost); frame != nullptr && !frame->site_id;) {
    unresolved.push_back(frame);
    const journal::Site outer = frame->type == Type::stack_frame ? frame->frame.outer : frame->source.outer;
    frame = number(outer) < id ? find_frame(outer) : nullptr;
    id = number(outer);
  }
  SiteId id = frame != nullptr ? frame->site_id.value_or(SiteId::none) : SiteId::none;
  for (auto each = unresolved.rbegin(); each != unresolved.rend(); ++each) {
    const std::vector<SourceLine> lines = sampled_frames(**each);
    for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
      id = catalog_.intern_site({{},
                                 catalog_.intern(line->file),
                                 catalog_.intern(line->function),
                                 line->file.empty() || line->line <= 0 ? kUnknown : line->line,
                                 id,
                                 true});
    }
    (*each)->site_id = id;
  }
  frame = id == SiteId::none ? find(number(innermost), Type::stack_frame) : nullptr;
  const Entry* module = frame != nullptr ? find(frame->frame.module, Type::module) : nullptr;
  if (module == nullptr) return id;
  return catalog_.intern_site(
      {{}, {}, catalog_.intern(module->text.substr(module->text.rfind('/') + 1)), kUnknown, {}, true});
}

Names::Origin Names::origin(uint32_t function_id, journal::Site site_id) {
  Origin origin{};
  Entry* site = find(number(site_id), Type::code_site);
  if (site == nullptr) site = find(number(site_id), Type::source_site);
  if (site != nullptr) {
    if (!site->site_id) site->site_id = resolve(*site);
    origin.site = site->site_id.value_or(SiteId::none);
    origin.from_python = site->type == Type::source_site;
  }
  Entry* function = find(function_id, Type::function);
  if (function == nullptr) {
    origin.function = catalog_.intern_function("unknown", Api::unknown, CallRole::other);
    return origin;
  }
  // What PYNQ asks of XRT is PYNQ's call: advice on it must be in the terms that the user wrote.
  const bool through_pynq = site != nullptr && site->type == Type::source_site &&
                            (site->source.head.flags & journal::SourceSite::kThroughPynq) != 0;
  origin.api = through_pynq ? Api::pynq : code_of(function->function.api);
  origin.role = code_of(function->function.role);
  FunctionId& id = through_pynq ? function->pynq_function_id : function->function_id;
  if (id == FunctionId::none) id = catalog_.intern_function(function->text, origin.api, origin.role);
  origin.function = id;
  return origin;
}

}  // namespace xferprof::ingest
