#include "core/analysis/findings/findings.h"

#include "core/analysis/findings/advisor.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// Less than this is within the jitter of a few calls.
constexpr Ns kSmallestSavingNs = 100'000;

}  // namespace

Ns Advisor::saving_ns(const Changes& changes) const { return replay_.saving_ns(changes); }

bool Advisor::worth(Ns saving_ns, double share) const {
  const Ns span_ns = graph.sampled ? recorded.measures.span.total_ns() : graph.recorded.span.length_ns();
  return saving_ns >= kSmallestSavingNs && ratio(saving_ns, span_ns) >= share;
}

bool Advisor::might_be_worth(Ns recorded_ns) const {
  return ratio(recorded_ns, graph.recorded.span.length_ns()) >= kWorthAnEdit;
}

void Advisor::add(Finding finding, const Fix& fix, const Changes& changes, Index step) {
  const Step& where = graph.program.steps[step];
  if (where.row != kNoIndex) finding.place = place_of(recorded.catalog, graph.calls[where.row]);
  finding.window = graph.recorded.steps[step];
  for (size_t task = 0; where.pass != kNoIndex && task < graph.program.tasks.size(); ++task) {
    if (graph.program.tasks[task].pass != where.pass) continue;
    const Interval served = graph.recorded.tasks[task].served;
    finding.window = {std::min(finding.window.start_ns, served.start_ns),
                      std::max(finding.window.end_ns, served.end_ns)};
  }
  const Api api = finding.place.api;
  finding.fix = api == Api::opencl && !fix.opencl.empty() ? fix.opencl
                : api == Api::pynq && !fix.pynq.empty()   ? fix.pynq
                                                          : fix.xrt;
  const bool has_options = !changes.keep_of_call && !changes.keep_of_transfer && !changes.out_of_order_queues;
  if (has_options) finding.whatif = as_options(changes);
  findings.push_back(std::move(finding));
}

std::vector<Finding> find_findings(const Replay& replay) {
  Advisor advisor(replay);
  if (advisor.graph.program.tasks.empty()) return {};
  advise_on_structure(advisor);
  advise_on_waste(advisor);
  std::stable_sort(advisor.findings.begin(), advisor.findings.end(),
                   [](const Finding& a, const Finding& b) { return a.saving_ns > b.saving_ns; });
  return std::move(advisor.findings);
}

}  // namespace xferprof
