// What a trace is projected onto: another size, another board, or both.
#pragma once

#include <string>

#include "core/analysis/model/platform.h"
#include "core/store/redaction.h"

namespace xferprof {

// Both directions between a host and its card.
struct LinkModel {
  Platform::Link h2d = {usual::kLatencyNs, usual::kPcieBytesPerNs};
  Platform::Link d2h = h2d;
  std::string source = "the default";
};

// The default latency with this rate each way.
LinkModel stated_link(double bytes_per_second);
// Fitted from the transfers of a real board; `name` is for messages. Throws Error if it has none.
LinkModel fitted_link(const TraceReader& board, const std::string& name);

// Banks of one kind.
struct BoardMemory {
  std::vector<std::string> names;  // that a bank's name begins with; the first is for messages
  int64_t banks = 0;
  int64_t bank_bytes = 0;
  bool joins_banks =
      false;  // a kernel's argument can be linked to several, so that a buffer lies across them
};

struct Board {
  std::string name;
  bool shared_memory = false;  // then `link` is what a cache sync costs
  LinkModel link;
  std::optional<Cost> dispatch_ns;
  std::optional<Cost> link_slowdown;
  std::vector<BoardMemory> memories;
};

struct Target {
  std::optional<LinkModel> link;  // goes before the board's
  std::optional<Board> board;
  std::optional<double> scale;  // buffers are so many times as large
  std::optional<TraceReader> smaller;
  // Names and values, for the commands that a report suggests.
  std::vector<std::pair<std::string, std::string>> options;

  // Only hardware emulation is projected without being asked.
  bool changes_size_or_board() const { return scale || board; }
};

// Without what is private in the paths that it names.
Target redacted(Target target, const Redaction& redaction);

}  // namespace xferprof
