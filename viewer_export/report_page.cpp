#include "viewer_export/report_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "core/analysis/statistics.h"
#include "core/common/text.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

constexpr size_t kPageColumns = 100;
constexpr size_t kLabelColumns = 12;

// Words, but a number stays with its unit.
std::vector<std::string> unbreakable_pieces(const std::string& text) {
  std::vector<std::string> pieces;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    const std::string unit = " " + word.substr(0, word.find_first_of(".,;:/)")) + " ";
    const bool follows_number =
        !pieces.empty() && std::isdigit(static_cast<unsigned char>(pieces.back().back())) != 0;
    if (follows_number &&
        std::string_view(" ns us ms s B kB MB GB TB ").find(unit) != std::string_view::npos) {
      pieces.back() += " " + word;
    } else {
      pieces.push_back(word);
    }
  }
  return pieces;
}

}  // namespace

std::string duration_text(Ns ns) { return known(ns) ? format_duration(static_cast<double>(ns)) : "-"; }
std::string bytes_text(int64_t bytes) {
  return known(bytes) ? format_bytes(static_cast<double>(bytes)) : "-";
}

std::string figure_text(FigureUnit unit, std::optional<double> value) {
  if (!value) return "-";
  switch (unit) {
    case FigureUnit::ns:
    case FigureUnit::item_ns:
      return format_duration(*value);
    case FigureUnit::bytes:
      return format_bytes(*value);
    case FigureUnit::rate:
      return format_rate(*value);
    case FigureUnit::fraction:
      return format_percent(*value);
    default:
      return format_count(capped(*value));
  }
}

std::string path_text(const std::array<Ns, kPathKinds>& total_ns) {
  constexpr const char* kWords[kPathKinds] = {"uploads",   "runs",  "downloads", "copies and syncs",
                                              "host work", "calls", "latency",   "the profiler"};
  const Ns length_ns = std::accumulate(total_ns.begin(), total_ns.end(), Ns{0});
  std::array<size_t, kPathKinds> kinds{};
  std::iota(kinds.begin(), kinds.end(), 0);
  std::stable_sort(kinds.begin(), kinds.end(), [&](size_t a, size_t b) { return total_ns[a] > total_ns[b]; });
  std::vector<std::string> parts;
  for (const size_t kind : kinds) {
    const double share = ratio(total_ns[kind], length_ns);
    if (share >= 0.01) parts.push_back(fmt::format("{} {:.0f}%", kWords[kind], 100 * share));
  }
  return joined(parts, ", ");
}

std::string joined(const std::vector<std::string>& parts, const std::string& separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (!part.empty()) text += (text.empty() ? "" : separator) + part;
  }
  return text;
}

std::string Page::escaped(const std::string& text) const {
  std::string safe;
  for (const char byte : printable(text)) {
    if (markdown_ && std::string_view("\\`*_[]<>|&").find(byte) != std::string_view::npos) safe += '\\';
    safe += byte;
  }
  return safe;
}

void Page::wrap(const std::string& first_indent, const std::string& text) {
  const size_t indent = character_count(first_indent);
  size_t column = indent;
  text_ += first_indent;
  for (const std::string& word : unbreakable_pieces(escaped(text))) {
    if (column > indent && column + 1 + character_count(word) > kPageColumns) {
      text_ += "\n" + std::string(column = indent, ' ');
    } else if (column > indent) {
      text_ += ' ';
      ++column;
    }
    text_ += word;
    column += character_count(word);
  }
  text_ += '\n';
}

void Page::heading(const std::string& text) {
  gap();
  if (markdown_) {
    text_ += "## " + escaped(text) + "\n\n";
  } else {
    wrap("", text);
  }
}

void Page::paragraph(const std::string& text) {
  if (!markdown_) return wrap("", text);
  gap();
  text_ += escaped(text) + "\n\n";
}

void Page::bullet(const std::string& text) { wrap(markdown_ ? "- " : "  - ", text); }

void Page::item(const std::string& label, const std::string& text) {
  if (markdown_) {
    text_ += (label.empty() ? "  - " : "- **" + escaped(label) + "** ") + escaped(text) + "\n";
    return;
  }
  const std::string start = "  " + escaped(label) + " ";
  wrap(start + std::string(kLabelColumns - std::min(kLabelColumns, character_count(start)), ' '), text);
}

void Page::table(const std::vector<Row>& rows, const std::string& alignment) {
  if (rows.size() < 2) return;
  std::vector<size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (size_t at = 0; at < row.size(); ++at)
      widths[at] = std::max(widths[at], character_count(escaped(row[at])));
  }
  if (markdown_) gap();
  for (const Row& row : rows) {
    std::string line = markdown_ ? "|" : "";
    for (size_t at = 0; at < widths.size(); ++at) {
      const std::string cell = at < row.size() ? escaped(row[at]) : "";
      const std::string padding(widths[at] - character_count(cell), ' ');
      line += (markdown_ ? " " : "  ") + (alignment[at] == 'r' ? padding + cell : cell + padding) +
              (markdown_ ? " |" : "");
    }
    text_ += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    if (!markdown_ || &row != &rows.front()) continue;
    for (const char side : alignment) text_ += side == 'r' ? "|--:" : "|---";
    text_ += "|\n";
  }
  if (markdown_) gap();
}

void Page::drawing(const std::vector<std::string>& lines) {
  if (markdown_) gap();
  if (markdown_) text_ += "```\n";
  for (const std::string& line : lines) text_ += "  " + printable(line) + "\n";
  if (markdown_) text_ += "```\n\n";
}

void Page::code(const std::string& lines, const std::string& language) {
  if (lines.empty()) return;
  if (markdown_) text_ += "\n```" + language + "\n";
  std::istringstream rest(lines);
  for (std::string line; std::getline(rest, line);)
    text_ += std::string(markdown_ || line.empty() ? 0 : kLabelColumns, ' ') + line + "\n";
  if (markdown_) text_ += "```\n\n";
}

void Page::gap() {
  if (text_.size() >= 2 && text_.compare(text_.size() - 2, 2, "\n\n") != 0) text_ += '\n';
}

std::string Page::text() const { return text_.substr(0, text_.find_last_not_of('\n') + 1) + "\n"; }

}  // namespace xferprof
