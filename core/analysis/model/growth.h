// How a program's bytes and times grow with its size.
//
// Like things, as the runs that one line starts, share a law: a part that is fixed, and a part that grows
// with the size or with a power of it. A second recording at a smaller size shows the two parts. With one
// recording all but the dispatch is taken to grow. A law is fitted to typical lengths, so that a stall in a
// small recording is not made a hundred times as long.
#pragma once

#include <set>
#include <string>
#include <tuple>

#include "core/analysis/model/platform.h"

namespace xferprof {

// Over an hour. No time grows beyond it, so that a replay's sums cannot overflow.
inline constexpr Ns kLongestGrownNs = Ns{1} << 42;

// A recording, with the lengths that it has or would have on a card.
struct SizedProgram {
  const TraceReader& trace;
  const Graph& graph;
  Program program;
  bool emulated = false;
};

class Growth {
 public:
  // Throws Error if `smaller` is not the same host at a smaller size. It may be null.
  Growth(const SizedProgram& recorded, const SizedProgram* smaller);

  // Resizes the transfers, buffers and arguments of a copy of the recorded graph.
  void grow_bytes(double scale, Graph& graph) const;
  // Of the host's work, of runs, and of transfers that cross no link. In emulation it also takes out what the
  // simulator added to the host's code.
  void grow_times(double scale, End end, Program& program) const;

  Remarks assumptions() const;

 private:
  // Caches and jitter can feign a lower power than this, and a hundredfold size would double it.
  static constexpr double kLowestPower = 1.15;

  enum class Part : uint8_t { code, occasional_code, call, copy, run, transfer };
  // What like things have in common, in words that hold in both recordings.
  using Like = std::tuple<Part, std::string, std::string>;

  struct Sample;
  struct Law {
    double typical = 0;
    double most_usual = 0;  // the upper quartile
    bool alike = true;      // or else they differ by design, and each grows as much as it is long
    bool repeated = false;
    bool is_noise = false;            // too short to tell from what the profiler or the simulator add
    std::array<double, 3> growing{};  // of `typical`, by End
    double exponent = 1;

    double added(double scale, End end) const;
  };

  // The steps before which the host's code took far longer than it usually does there.
  struct Outliers {
    std::set<Index> occasional;  // several took equally long, so it is work that only some iterations do
    std::set<Index> lone;        // a stall, or such work: only the top of the range has it grow
  };

  template <class ProgramType, class Visit>
  static void for_each_time(const SizedProgram& sized, const Outliers& outliers, ProgramType& program,
                            Visit visit);
  static Outliers outliers_of(const SizedProgram& sized);
  static std::map<Like, Sample> times_of(const SizedProgram& sized, const Outliers& outliers);
  Law law_of(Part part, const Sample& sample, const Sample* smaller) const;
  void bound_rare_code();
  void pair_sizes(const SizedProgram& smaller);
  int64_t grown_bytes(int64_t bytes, int64_t smaller_bytes, double scale) const;

  const SizedProgram& recorded_;
  Outliers outliers_;
  std::optional<double> smaller_size_;  // as a part of the recorded one
  std::map<Like, Law> laws_;
  std::map<EventId, int64_t> smaller_transfer_bytes_;
  std::map<BufferId, int64_t> smaller_buffer_bytes_;
};

}  // namespace xferprof
