#include "core/store/redaction.h"

#include <algorithm>
#include <cctype>

namespace xferprof {
namespace {

// What ends a path within a sentence.
constexpr const char* kAroundPaths = " \t\n\"'`:;,=()<>[]";

bool is_alphanumeric(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

// Only where it is no part of a longer word: a host called "fpga1" leaves "fpga12" alone.
void replace_word(std::string& text, const std::string& word, std::string_view replacement) {
  if (word.empty()) return;
  for (size_t at = 0; (at = text.find(word, at)) != std::string::npos;) {
    const size_t end = at + word.size();
    const bool whole = (at == 0 || !is_alphanumeric(text[at - 1])) && !is_alphanumeric(text[end]);
    if (whole) text.replace(at, word.size(), replacement);
    at += whole ? replacement.size() : 1;
  }
}

// A trace of the first release does not say where home was, and sources may lie in a colleague's.
void replace_usual_homes(std::string& text) {
  constexpr std::string_view kHomes = "/home/";
  for (size_t at = 0; (at = text.find(kHomes, at)) != std::string::npos;) {
    const size_t start = text.find_last_of(kAroundPaths, at) + 1;  // as in /nfs/home/NAME
    const size_t name = at + kHomes.size();
    const size_t end = std::min({text.find_first_of(kAroundPaths, name), text.find('/', name), text.size()});
    // src/home/main.cpp is a file.
    const bool is_folder = start == at || text[end] == '/';
    if (is_folder) text.replace(start, end - start, "~");
    at = is_folder ? start : name;
  }
}

// The runtimes' and the design's names are everyone's: PYNQ boards are called "pynq" as they come.
std::set<TextId> public_names(const Catalog& catalog) {
  std::set<TextId> names;
  for (const Function& function : catalog.functions) names.insert(function.name);
  for (const Device& device : catalog.devices) names.insert(device.name);
  for (const ComputeUnit& unit : catalog.compute_units) names.insert({unit.kernel, unit.name, unit.protocol});
  for (const Parameter& parameter : catalog.parameters) names.insert(parameter.name);
  return names;
}

}  // namespace

Redaction::Redaction(const Catalog& catalog) : boot_id_(catalog.info_text("boot_id")) {
  const char* own_home = getenv("HOME");
  for (std::string home : {catalog.info_text("home_folder"), std::string(own_home != nullptr ? own_home : ""),
                           std::string("/root")}) {
    home.erase(home.find_last_not_of('/') + 1);
    homes_.insert(home);
  }

  const auto add_host = [&](const std::string& name) {
    hosts_.insert({name, name.substr(0, name.find('.'))});
  };
  // Words are joined with spaces, so where there may be arguments a space ends even the program's name.
  const bool has_arguments = catalog.info_text("arguments") != "omitted";
  const auto add_command = [&](const std::string& command) {
    const size_t space = command.find(' ');
    if (has_arguments && space != std::string::npos) programs_[command] = command.substr(0, space);
  };
  add_host(catalog.info_text("host"));
  add_command(catalog.info_text("command"));
  for (const Device& device : catalog.devices) add_host(catalog.text(device.host));
  for (const Process& process : catalog.processes) {
    add_host(catalog.text(process.host));
    add_command(catalog.text(process.command));
  }
}

std::string Redaction::without_arguments(std::string text) const {
  if (text.find(' ') == std::string::npos) return text;
  // Each command is a text too, and a job may have thousands.
  if (const auto whole = programs_.find(text); whole != programs_.end()) return whole->second;
  for (const auto& [command, program] : programs_) replace_word(text, command, program);
  return text;
}

std::string Redaction::apply(std::string text) const {
  text = without_arguments(std::move(text));
  for (const std::string& home : homes_) replace_word(text, home, "~");
  replace_usual_homes(text);
  replace_word(text, boot_id_, "BOOT");
  for (const std::string& host : hosts_) replace_word(text, host, "HOST");
  return text;
}

TraceReader Redaction::apply(const TraceReader& trace) const {
  Catalog catalog = trace.catalog();
  const std::set<TextId> kept = public_names(catalog);
  for (uint32_t position = 1; position <= catalog.texts().size(); ++position) {
    const auto id = static_cast<TextId>(position);
    if (kept.count(id) == 0) catalog.replace_text(id, apply(catalog.text(id)));
  }
  for (Process& process : catalog.processes) process.host = TextId::none;
  for (Device& device : catalog.devices) device.host = TextId::none;
  for (Diagnostic& diagnostic : catalog.diagnostics) diagnostic.message = apply(diagnostic.message);
  for (auto& [key, value] : catalog.info) {
    if (key == "host" || key == "boot_id" || key == "home_folder") {
      value.clear();
    } else if (key == "arguments") {
      value = "omitted";
    } else if (key != "origin" && key != "clock" && key != "calibration" &&
               value.find_first_not_of("-.0123456789") != std::string::npos) {
      value = apply(value);
    }
  }
  return {trace.database(), std::move(catalog)};
}

}  // namespace xferprof
