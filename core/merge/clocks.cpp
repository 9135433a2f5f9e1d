#include "core/merge/clocks.h"

#include <algorithm>

#include "core/common/error.h"

namespace xferprof {
namespace {

// What two machines' clocks are allowed to drift apart; a quartz crystal is good to about half of it.
constexpr Ns kNsPerDriftNs = 10'000;

// A collective that no rank leaves before all have entered it. Of several ranks, the part common to all.
struct Rendezvous {
  std::string name;
  Ns entered_ns;
  Ns left_ns;
};

// The traces of one boot of one machine, in the time of the first of them.
struct ClockDomain {
  std::vector<size_t> members;
  std::vector<Rendezvous> rendezvous;
  std::vector<int64_t> ranks;
  Ns length_ns = 0;
};

std::string info_text(const TraceReader& trace, const char* key) {
  const auto found = trace.catalog().info.find(key);
  return found == trace.catalog().info.end() ? "" : found->second;
}

// kUnknown also for a value so large that differences would overflow.
Ns clock_reading_ns(const TraceReader& trace, const char* key) {
  const Ns value_ns = trace.catalog().info_number(key);
  return value_ns >= 0 && value_ns < Ns{1} << 62 ? value_ns : kUnknown;
}

bool same_boot(const TraceReader& a, const TraceReader& b) {
  return !info_text(a, "boot_id").empty() && info_text(a, "boot_id") == info_text(b, "boot_id") &&
         known(clock_reading_ns(a, "clock_zero_ns")) && known(clock_reading_ns(b, "clock_zero_ns"));
}

bool same_collectives(const std::vector<Rendezvous>& a, const std::vector<Rendezvous>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const auto& x, const auto& y) { return x.name == y.name; });
}

void add_rendezvous(const TraceReader& trace, Ns shift_ns, ClockDomain& domain) {
  const Catalog& catalog = trace.catalog();
  std::map<ProcessId, std::vector<Rendezvous>> by_process;
  trace.for_each<Call>({}, Order::stored, [&](const Call& call) {
    const Function& function = catalog.functions[call.function];
    if (function.role != CallRole::mpi || call.status != Status::ok || !known(call.end_ns)) return;
    const std::string& name = catalog.text(function.name);
    const bool exchanges =
        call.bytes > 0 && (name == "MPI_Allreduce" || name == "MPI_Allgather" || name == "MPI_Alltoall");
    // Other communicators may have the same name and other members.
    if ((name == "MPI_Barrier" || exchanges) && catalog.text(call.detail) == "MPI_COMM_WORLD") {
      by_process[call.process].push_back({name, call.start_ns + shift_ns, call.end_ns + shift_ns});
    }
  });
  for (const auto& [process, calls] : by_process) {
    domain.ranks.push_back(catalog.processes[process].rank);
    if (domain.rendezvous.empty()) domain.rendezvous = calls;
    if (!same_collectives(domain.rendezvous, calls)) continue;
    for (size_t i = 0; i < calls.size(); ++i) {
      domain.rendezvous[i].entered_ns = std::max(domain.rendezvous[i].entered_ns, calls[i].entered_ns);
      domain.rendezvous[i].left_ns = std::min(domain.rendezvous[i].left_ns, calls[i].left_ns);
    }
  }
}

// Each collective bounds the shift from both sides: neither machine left it before the other had entered.
std::optional<ClockPlacement> place_by_collectives(const ClockDomain& first, const ClockDomain& other) {
  const bool same_rank = std::any_of(other.ranks.begin(), other.ranks.end(), [&](int64_t rank) {
    return known(rank) && std::count(first.ranks.begin(), first.ranks.end(), rank) > 0;
  });
  if (same_rank || first.rendezvous.empty() || !same_collectives(first.rendezvous, other.rendezvous))
    return {};
  Ns least_ns = std::numeric_limits<Ns>::min();
  Ns most_ns = std::numeric_limits<Ns>::max();
  for (size_t i = 0; i < first.rendezvous.size(); ++i) {
    least_ns = std::max(least_ns, first.rendezvous[i].entered_ns - other.rendezvous[i].left_ns);
    most_ns = std::min(most_ns, first.rendezvous[i].left_ns - other.rendezvous[i].entered_ns);
  }
  const Ns drift_ns = other.length_ns / kNsPerDriftNs;
  if (least_ns - most_ns > drift_ns) return {};  // not the same job
  return ClockPlacement{least_ns + (most_ns - least_ns) / 2, ClockSource::collectives,
                        (std::max<Ns>(most_ns - least_ns, 0) + 1) / 2 + drift_ns};
}

ClockPlacement place_by_epoch(const TraceReader& first, const TraceReader& other) {
  for (const TraceReader* trace : {&first, &other}) {
    if (known(clock_reading_ns(*trace, "epoch"))) continue;
    fail("{} does not say when it was recorded, so it cannot be lined up with another trace",
         trace->database().label());
  }
  return {clock_reading_ns(other, "epoch") - clock_reading_ns(first, "epoch"), ClockSource::epoch, kUnknown};
}

}  // namespace

std::vector<ClockPlacement> line_up_clocks(const std::vector<TraceReader>& traces) {
  std::vector<ClockPlacement> placements(traces.size());
  std::vector<ClockDomain> domains;
  for (size_t i = 0; i < traces.size(); ++i) {
    const auto found = std::find_if(domains.begin(), domains.end(), [&](const ClockDomain& d) {
      return same_boot(traces[d.members[0]], traces[i]);
    });
    ClockDomain& domain = found != domains.end() ? *found : domains.emplace_back();
    if (!domain.members.empty()) {
      placements[i].shift_ns = clock_reading_ns(traces[i], "clock_zero_ns") -
                               clock_reading_ns(traces[domain.members[0]], "clock_zero_ns");
    }
    domain.members.push_back(i);
    domain.length_ns = std::max(domain.length_ns, traces[i].duration_ns());
  }
  for (size_t d = 0; d < domains.size() && domains.size() > 1; ++d) {
    for (const size_t i : domains[d].members) add_rendezvous(traces[i], placements[i].shift_ns, domains[d]);
    if (d == 0) continue;
    const auto matched = place_by_collectives(domains[0], domains[d]);
    const ClockPlacement placed =
        matched ? *matched : place_by_epoch(traces[0], traces[domains[d].members[0]]);
    for (const size_t i : domains[d].members) {
      placements[i] = {placements[i].shift_ns + placed.shift_ns, placed.source, placed.error_ns};
    }
  }

  constexpr Ns kYearNs = Ns{365} * 24 * 3600 * 1'000'000'000;
  Ns earliest_ns = 0;
  for (size_t i = 0; i < traces.size(); ++i) {
    if (std::abs(placements[i].shift_ns) > kYearNs) {
      fail("{} and {} were recorded over a year apart, by their machines' clocks",
           traces[0].database().label(), traces[i].database().label());
    }
    earliest_ns = std::min(earliest_ns, placements[i].shift_ns);
  }
  for (ClockPlacement& placement : placements) placement.shift_ns -= earliest_ns;
  return placements;
}

}  // namespace xferprof
