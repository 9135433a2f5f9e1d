// Slices as the signals of a value change dump: a scope for each CU, direction of the link, bank, function
// and region.
#pragma once

#include <set>

#include "viewer_export/timeline/levels.h"
#include "viewer_export/timeline/slices.h"

namespace xferprof::timeline {

// A whole line, which no text can end early.
std::string vcd_comment(std::string_view text);

// The header names every signal, so each slice is given twice: to discover(), and after declare() to add().
class VcdSignals {
 public:
  // Gets the line of each change, in order of time.
  using Listener = std::function<void(Ns at_ns, const std::string& line)>;
  // The wire that is high while a scope's lane is busy.
  struct BusyWire {
    std::string group;
    std::string name;
    std::string path;
  };

  // Every signal's code begins with `code_prefix`.
  VcdSignals(const Catalog& catalog, Clock clock, std::string code_prefix, Listener listener);

  void discover(const Slice& slice);
  // The scope `xferprof`, with all that is in it.
  std::string declare();
  const std::string& initial_values() const { return initial_; }
  const std::vector<BusyWire>& busy_wires() const { return wires_; }

  // In order of their starts.
  void add(const Slice& slice);
  void finish();

 private:
  // A lane, or its part in one bank, function or region.
  using Scope = std::pair<Lane, TextId>;

  std::vector<Scope> scopes_of(const Slice& slice) const;
  std::string declare(const Scope& scope, const std::string& group, std::set<std::string>& taken);
  std::string code(size_t level) const;
  char wire(size_t first) const;
  void change(Ns at_ns, size_t level, int64_t value);

  const Catalog& catalog_;
  Clock clock_;
  std::string code_prefix_;
  Listener listener_;
  Levels levels_;
  std::map<Scope, size_t> scopes_;
  std::vector<int64_t> values_;
  std::string initial_;
  std::vector<BusyWire> wires_;
  Ns last_ns_ = 0;
};

}  // namespace xferprof::timeline
