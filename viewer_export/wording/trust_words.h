// What every output says first.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/analysis/advice/summary.h"
#include "viewer_export/wording/wording.h"

namespace xferprof {

// A sentence for each doubt; none for a whole trace.
std::vector<std::string> doubt_sentences(const Trust& trust);
// What a report says before its verdict: the doubts that the verdict does not state itself, and what failed
// or never finished.
std::vector<std::string> opening_of(const Summary& summary);

// Whether that says all that the diagnostic does.
bool is_told_first(const Diagnostic& diagnostic);

// `whole`, and `doubts` with their kinds, messages and figures.
nlohmann::ordered_json trust_json(const Trust& trust);
std::string trust_document(const Trust& trust);

// The same trace, with the doubts' sentences as the row `doubts` of its `trace_info` if there are any.
TraceReader with_doubts(const TraceReader& trace);

// The projection if the user asked for one, and else the summary itself. Throws Error if there can be none,
// as the recorded figures must not pass for it.
const Summary& as_asked(const Summary& summary);

}  // namespace xferprof
