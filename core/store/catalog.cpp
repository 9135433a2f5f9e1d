#include "core/store/catalog.h"

#include <algorithm>
#include <charconv>

#include "core/common/error.h"
#include "core/common/text.h"

namespace xferprof {

void fail_dangling_id() { fail("the trace is damaged: a row refers to one that does not exist"); }

TextId Catalog::intern(std::string_view text) {
  if (text.empty()) return TextId::none;
  const auto [entry, added] = text_ids_.try_emplace(valid_utf8(text), static_cast<TextId>(texts_.size() + 1));
  if (added) texts_.push_back(entry->first);
  return entry->second;
}

const std::string& Catalog::text(TextId id) const {
  static const std::string empty;
  if (number(id) > texts_.size()) fail_dangling_id();
  return id == TextId::none ? empty : texts_[number(id) - 1];
}

void Catalog::replace_text(TextId id, std::string replacement) {
  if (replacement == text(id)) return;
  text_ids_.erase(text(id));
  text_ids_.try_emplace(replacement, id);
  texts_.at(number(id) - 1) = std::move(replacement);
}

FunctionId Catalog::intern_function(std::string_view name, Api api, CallRole role) {
  const TextId text = intern(name);
  for (const Function& function : functions) {
    if (function.name == text && function.api == api && function.role == role) return function.id;
  }
  return functions.add({{}, text, api, role});
}

SiteId Catalog::intern_site(const Site& site) {
  SiteId& id = site_ids_[{site.file, site.line, site.function, site.outer, site.sampled}];
  if (id == SiteId::none) id = sites.add(site);
  return id;
}

CuSetId Catalog::intern_cu_set(const std::vector<CuId>& cus) {
  if (cus.empty()) return CuSetId::none;
  const uint32_t count = cu_set_members.empty() ? 0 : number(cu_set_members.back().set);
  for (uint32_t set = 1; set <= count; ++set) {
    if (cus_in(static_cast<CuSetId>(set)) == cus) return static_cast<CuSetId>(set);
  }
  const auto set = static_cast<CuSetId>(count + 1);
  for (const CuId cu : cus) cu_set_members.push_back({set, cu});
  return set;
}

std::vector<CuId> Catalog::cus_in(CuSetId set) const {
  std::vector<CuId> cus;
  for (const CuSetMember& member : cu_set_members) {
    if (member.set == set) cus.push_back(member.cu);
  }
  return cus;
}

void Catalog::diagnose(Severity severity, std::string_view kind, std::string_view message, int64_t count) {
  std::string text = valid_utf8(message);
  for (Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.kind == kind && diagnostic.message == text) {
      diagnostic.count += count;
      return;
    }
  }
  diagnostics.push_back({severity, std::string(kind), count, std::move(text)});
}

bool Catalog::has_diagnostic(std::string_view kind) const {
  return std::any_of(diagnostics.begin(), diagnostics.end(),
                     [&](const Diagnostic& each) { return each.kind == kind; });
}

std::string Catalog::info_text(const std::string& key) const {
  const auto entry = info.find(key);
  return entry != info.end() ? entry->second : "";
}

int64_t Catalog::info_number(const std::string& key) const {
  int64_t value = kUnknown;
  if (const auto entry = info.find(key); entry != info.end()) {
    std::from_chars(entry->second.data(), entry->second.data() + entry->second.size(), value);
  }
  return value;
}

bool is_hardware_emulation(const Catalog& catalog) {
  return std::any_of(catalog.devices.begin(), catalog.devices.end(),
                     [](const Device& device) { return device.is_simulated(); });
}

}  // namespace xferprof
