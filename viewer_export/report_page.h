// Lays out sentences and tables, as text for a terminal or as Markdown.
#pragma once

#include <string>
#include <vector>

#include "core/analysis/advice/figures.h"

namespace xferprof {

std::string duration_text(Ns ns);
// With its unit; "-" for none.
std::string figure_text(FigureUnit unit, std::optional<double> value);
std::string bytes_text(int64_t bytes);
// "runs 60%, uploads 40%".
std::string path_text(const std::array<Ns, kPathKinds>& total_ns);
std::string joined(const std::vector<std::string>& parts, const std::string& separator);

// Names come from users and from strangers' traces: every text is made safe here.
class Page {
 public:
  using Row = std::vector<std::string>;

  explicit Page(bool markdown = false) : markdown_(markdown) {}

  void heading(const std::string& text);
  void paragraph(const std::string& text);
  void bullet(const std::string& text);
  // A short label, and a text that wraps beside it.
  void item(const std::string& label, const std::string& text);
  // The first row is the header. `alignment` has an l or an r for each column.
  void table(const std::vector<Row>& rows, const std::string& alignment);
  // Lines whose columns must stay as they are.
  void drawing(const std::vector<std::string>& lines);
  void code(const std::string& lines, const std::string& language);
  void gap();

  std::string text() const;

 private:
  void wrap(const std::string& first_indent, const std::string& text);
  std::string escaped(const std::string& text) const;

  bool markdown_;
  std::string text_;
};

}  // namespace xferprof
