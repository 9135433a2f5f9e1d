#include "core/ingest/names.h"

namespace xferprof::ingest {

using journal::Type;

SiteId Sites::intern(std::string_view file, int64_t line, std::string_view function) {
  const Site site{
      {}, catalog_.intern(file), catalog_.intern(function), file.empty() || line <= 0 ? kUnknown : line};
  SiteId& id = ids_[{site.file, site.line, site.function}];
  if (id == SiteId::none) id = catalog_.sites.add(site);
  return id;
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

Names::Names(Catalog& catalog, Sites& sites, const std::string& path) : catalog_(catalog), sites_(sites) {
  if (path.empty()) return;
  journal::StreamReader reader(path);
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
      case Type::file_alias:
        if (const auto* alias = journal::record_as<journal::FileAlias>(*head))
          aliases_[alias->file] = alias->alias;
        break;
      default:
        break;
    }
  }
  damaged_ = reader.next() != nullptr || reader.damaged();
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

SiteId Names::resolve(Entry& site) {
  if (site.type == Type::source_site) {
    const auto alias = aliases_.find(site.source.file);
    return sites_.intern(string(alias != aliases_.end() ? alias->second : site.source.file), site.source.line,
                         string(site.source.function));
  }
  // The chain is stored from its outer end, and the innermost frame of the user's is wanted.
  constexpr size_t kLongestChain = 64;
  std::vector<const Entry*> chain;
  for (const Entry* frame = &site; frame != nullptr && chain.size() < kLongestChain;
       frame = find(number(frame->code.inner), Type::code_site))
    chain.push_back(frame);
  for (auto frame = chain.rbegin(); frame != chain.rend(); ++frame) {
    const Entry* module = find((*frame)->code.module, Type::module);
    if (module == nullptr) continue;
    const SourceLine line = sites_.lines.find(
        {module->text, module->module.file_bytes, module->module.changed_ns}, (*frame)->code.address);
    if (line.is_users) return sites_.intern(line.file, line.line, line.function);
  }
  return SiteId::none;
}

Names::Origin Names::origin(uint32_t function_id, journal::Site site_id) {
  Origin origin{};
  Entry* site = find(number(site_id), Type::code_site);
  if (site == nullptr) site = find(number(site_id), Type::source_site);
  if (site != nullptr) {
    if (!site->site_id) site->site_id = resolve(*site);
    origin.site = site->site_id.value_or(SiteId::none);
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
