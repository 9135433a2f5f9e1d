// Everything that a report says about a trace, before it is put into words or JSON.
#pragma once

#include <memory>

#include "core/analysis/measure/measures.h"
#include "core/analysis/place.h"
#include "core/analysis/replay/critical_path.h"
#include "core/analysis/replay/loop.h"
#include "core/analysis/replay/projection.h"

namespace xferprof {

// What limits the program. `unknown` where the trace cannot say.
enum class Limit { unknown, link, compute, launch, host, stream, mpi };
const char* name_of(Limit limit);

struct Verdict {
  Limit limit{};
  Ns at_stake_ns = kUnknown;  // the part of the span that the limit decides
  std::string headline;
  std::vector<std::string> notes;  // whole sentences: what qualifies the headline
};

struct Finding {
  std::string kind;  // serial_loop, small_transfers, ...
  std::string title;
  std::string evidence;
  std::string fix;     // in the API that the host uses
  std::string whatif;  // the options that predict it; empty if `whatif` has none
  Ns saving_ns = 0;
  Place place;
  Interval window;  // where to look
};

struct Summary {
  Catalog catalog;
  Selection selection;
  Measures measures;
  std::map<EventId, Place> places;   // of the calls that the measures and the loop name
  std::vector<std::string> pending;  // what had not finished, in words
  Verdict verdict;
  std::optional<Loop> loop;
  CriticalPath critical_path;
  Ns paused_ns = 0;       // within the span
  bool has_gaps = false;  // so much of the span was paused or not selected that a replay would mislead
  bool sampled = false;   // the loop and the path come from the middle of a long trace
  std::vector<Finding> findings;  // the largest saving first
  // For hw_emu: the same for its projection onto hardware, or why there is none.
  std::shared_ptr<const Summary> projection;
  std::string no_projection;

  const Place& place(EventId call) const;
};

// Whether a device that was used is emulated, so that wall times are no performance.
bool emulated(const Summary& summary);

// `link` is for the projection of an hw_emu trace.
Summary summarise(const TraceReader& trace, const Selection& selection = {}, const LinkModel& link = {});

}  // namespace xferprof
