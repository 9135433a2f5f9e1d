#include "viewer_export/wording/finding_words.h"

#include <regex>
#include <sstream>

#include "core/common/embedded_file.h"
#include "core/common/strings.h"

namespace xferprof {

// The programs of examples/rewrites. The lines between `[KIND...]` and `[end]` show the rewrite for each
// kind.
const std::vector<EmbeddedFile>& rewrite_files();

namespace {

// The best first. What pyxrt has no way to do is shown with PYNQ.
std::vector<std::string_view> programs_for(const Place& place) {
  const std::string extension = place.file.substr(std::min(place.file.rfind('.'), place.file.size()));
  const bool python = place.is_python();
  if (place.api == Api::pynq) return {"with_pynq_dma.py", "with_pynq.py"};
  if (place.api == Api::opencl) return {python ? "with_pyopencl.py" : "opencl.c", "opencl.c"};
  if (python) return {"with_pyxrt.py", "with_pynq.py"};
  return {extension == ".c" || (begins_with(place.name, "xrt") && !begins_with(place.name, "xrt::"))
              ? "xrt_c.c"
              : "xrt.cpp",
          "xrt.cpp"};
}

std::string snippet_in(std::string_view program, const std::string& kind) {
  const std::regex marker(R"(( *)(?://|#) \[([a-z_ ]+)\])");
  std::istringstream lines{std::string(program)};
  std::string code;
  std::optional<size_t> indent;
  for (std::string line; std::getline(lines, line);) {
    std::smatch match;
    if (line.empty() || line.back() != ']' || !std::regex_match(line, match, marker)) {
      if (indent)
        code += line.substr(std::min(*indent, line.find_first_not_of(' ') == std::string::npos
                                                  ? line.size()
                                                  : line.find_first_not_of(' '))) +
                "\n";
    } else if (indent && match[2] == "end") {
      break;
    } else if (contains_text(" " + match[2].str() + " ", " " + kind + " ")) {
      indent = match[1].length();
    }
  }
  return code.substr(0, code.find_last_not_of('\n') + 1);
}

void add_code(const Finding& finding, FindingWords& words) {
  // A variant, as `serial_loop.stream`, may have a rewrite of its own.
  std::string variant = finding.evidence.code;
  std::replace(variant.begin(), variant.end(), '.', '_');
  std::vector<std::string_view> programs = programs_for(finding.place);
  // Its rewrite is the same in every API.
  programs.emplace_back(programs.front().back() == 'y' ? "host_thread.py" : "host_thread.cpp");
  for (const std::string_view name : programs) {
    for (const EmbeddedFile& file : rewrite_files()) {
      if (file.name != name || !words.code.empty()) continue;
      words.code = snippet_in(file.contents, variant);
      if (words.code.empty()) words.code = snippet_in(file.contents, finding.kind);
      words.language = name.back() == 'y' ? "python" : name.back() == 'c' ? "c" : "cpp";
    }
  }
  for (const NamedValue& figure : finding.evidence.figures) {
    if (figure.name == "sets" || figure.name == "batch" || figure.name == "chunks") {
      words.code = std::regex_replace(words.code, std::regex("\\b" + figure.name + " = \\d+"),
                                      figure.name + " = " + std::to_string(std::get<int64_t>(figure.value)));
    }
  }
}

}  // namespace

FindingWords words_of(const Summary& summary, const Finding& finding, Voice voice) {
  // A variant of a finding, as `load_in_loop.several`, has only the sentences in which it differs.
  const auto part = [&](const std::string& name) {
    const std::string& code = finding.evidence.code;
    return Remark{has_phrase(code + name) ? code + name : code.substr(0, code.find('.')) + name,
                  finding.evidence.figures};
  };
  FindingWords words = {say({finding.kind + ".title"}), condition_sentence({part(".requires")}),
                        say(part(".evidence")), say(part(".fix"), voice, finding.place.api)};
  add_code(finding, words);
  words.whatif = summary.whatif_options(finding);
  if (!words.whatif.empty()) {
    auto options = words.whatif;
    options.insert(options.end(), summary.target_options.begin(), summary.target_options.end());
    words.whatif_flags = as_flags(options);
  }
  return words;
}

std::string condition_sentence(const Remarks& conditions) {
  std::string text;
  for (const Remark& condition : conditions) text += (text.empty() ? "Only if " : ", and ") + say(condition);
  return text.empty() ? text : text + ".";
}

std::string phase_name(const Catalog& catalog, const PhaseSummary& phase) {
  if (phase.phase.region != TextId::none) return catalog.text(phase.phase.region);
  switch (phase.phase.kind) {
    case PhaseKind::setup:
      return say({"phase.setup"});
    case PhaseKind::host:
      return say({phase.verdict.limit == Limit::waiting ? "phase.waiting" : "phase.host"});
    case PhaseKind::ending:
      return say({"phase.ending"});
    default:
      return say({phase.loop ? "phase.loop" : phase.phase.runs == 0 ? "phase.transfers" : "phase.work"});
  }
}

}  // namespace xferprof
