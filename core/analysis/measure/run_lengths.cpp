#include "core/analysis/measure/run_lengths.h"

#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// Runs are judged by the medians of cells of them, so that a late wake-up makes no block.
constexpr size_t kMostCells = 256;
constexpr size_t kFewestRunsOfACell = 3;
constexpr size_t kFewestCellsOfABlock = 3;
constexpr size_t kMostBlocks = 8;
constexpr double kOtherLength = 1.2;
// Less than this is the host's waking, which changes with the machine's load.
constexpr Ns kSmallestStepNs = 50'000;
// Blocks, or pauses, must account for this share of the runs that they speak of.
constexpr double kExplainedShare = 0.8;
constexpr Ns kShortestPauseNs = 1'000'000;
constexpr size_t kFewestPauses = 3;
constexpr Ns kSlowdownAfterPause = 2;

// One kernel's runs, in order of start.
struct RunSeries {
  std::vector<Ns> lengths_ns;
  Ns vague_first_ns = kUnknown;     // of a first run that is left out, since its end is uncertain
  std::vector<uint8_t> pauses;      // before each, as the number of doublings from half of the shortest pause
  std::vector<uint32_t> positions;  // in Activity::runs
  // Runs whose ends are too uncertain are left out. With those, this many came before each, and there are
  // `all`.
  std::vector<uint32_t> numbers;
  uint32_t all = 0;
};

struct BlockOfRuns {
  size_t first = 0;
  size_t end = 0;
  Ns median_ns = 0;
};

bool lengths_differ(Ns a_ns, Ns b_ns) {
  const auto [low_ns, high_ns] = std::minmax(a_ns, b_ns);
  return high_ns - low_ns > kSmallestStepNs &&
         static_cast<double>(high_ns) > kOtherLength * static_cast<double>(low_ns);
}

BlockOfRuns block_of(const std::vector<Ns>& lengths_ns, size_t first, size_t end) {
  constexpr size_t kMostLooks = 4096;
  std::vector<Ns> some_ns;
  // An odd step, so that runs of two alternating lengths are both seen.
  for (size_t at = first; at < end; at += (end - first) / kMostLooks | 1) some_ns.push_back(lengths_ns[at]);
  return {first, end, median(std::move(some_ns))};
}

// Moves the border to where the fewest runs lie on the wrong side of it.
void settle_border(const std::vector<Ns>& lengths_ns, BlockOfRuns& before, BlockOfRuns& after) {
  const Ns between_ns = before.median_ns + (after.median_ns - before.median_ns) / 2;
  int64_t lead = 0;
  int64_t best = 0;
  for (size_t at = before.first; at + 1 < after.end; ++at) {
    lead += (lengths_ns[at] < between_ns) == (before.median_ns < after.median_ns) ? 1 : -1;
    if (lead > best) std::tie(best, before.end) = std::pair(lead, at + 1);
  }
  after.first = before.end;
}

std::vector<BlockOfRuns> find_blocks(const std::vector<Ns>& lengths_ns) {
  const size_t count = lengths_ns.size();
  const size_t cell = std::max(kFewestRunsOfACell, count / kMostCells);
  std::vector<BlockOfRuns> stretches;
  for (size_t first = 0; first + cell <= count; first += cell) {
    const BlockOfRuns next = block_of(lengths_ns, first, first + cell);
    if (stretches.empty() || lengths_differ(stretches.back().median_ns, next.median_ns)) {
      stretches.push_back(next);
    } else {
      stretches.back() = block_of(lengths_ns, stretches.back().first, next.end);
    }
  }
  std::vector<BlockOfRuns> blocks;
  size_t covered = 0;
  for (const BlockOfRuns& stretch : stretches) {
    if (stretch.end - stretch.first < kFewestCellsOfABlock * cell) continue;
    covered += stretch.end - stretch.first;
    if (blocks.empty() || lengths_differ(blocks.back().median_ns, stretch.median_ns)) {
      blocks.push_back(stretch);
    } else {
      blocks.back() = block_of(lengths_ns, blocks.back().first, stretch.end);
    }
  }
  if (blocks.size() < 2 || blocks.size() > kMostBlocks ||
      static_cast<double>(covered) < kExplainedShare * static_cast<double>(count))
    return {};
  blocks.front().first = 0;
  blocks.back().end = count;
  for (size_t at = 1; at < blocks.size(); ++at) settle_border(lengths_ns, blocks[at - 1], blocks[at]);
  for (BlockOfRuns& block : blocks) block = block_of(lengths_ns, block.first, block.end);
  return blocks;
}

// The shortest pause after which nearly all runs are slow, if such pauses account for most slow runs.
void find_pause(const RunSeries& series, UnevenRuns& found) {
  for (const uint8_t least : std::set<uint8_t>(series.pauses.begin(), series.pauses.end())) {
    if (least == 0) continue;
    std::array<std::vector<Ns>, 2> lengths_ns;  // of the others, and of those after a pause
    for (size_t at = 0; at < series.pauses.size(); ++at)
      lengths_ns[series.pauses[at] >= least ? 1 : 0].push_back(series.lengths_ns[at]);
    // It is the only one to compare with, if the host pauses before all the others.
    if (lengths_ns[0].empty() && known(series.vague_first_ns)) lengths_ns[0].push_back(series.vague_first_ns);
    const auto& [others_ns, paused_ns] = lengths_ns;
    if (paused_ns.size() < kFewestPauses) return;
    const Ns usual_ns = median(others_ns);
    const Ns slow_ns = median(paused_ns);
    if (others_ns.empty() || slow_ns < kSlowdownAfterPause * usual_ns || !lengths_differ(usual_ns, slow_ns))
      continue;
    const auto count_slow = [&](const std::vector<Ns>& all_ns) {
      return std::count_if(all_ns.begin(), all_ns.end(), [&](Ns ns) { return 2 * ns > usual_ns + slow_ns; });
    };
    const int64_t slow = count_slow(paused_ns);
    if (ratio(slow, static_cast<int64_t>(paused_ns.size())) < kExplainedShare || count_slow(others_ns) > slow)
      continue;
    found.pause_ns = kShortestPauseNs << (least - 1);
    found.paused_runs = static_cast<int64_t>(paused_ns.size());
    found.paused_median_ns = slow_ns;
    found.other_median_ns = usual_ns;
    return;
  }
}

}  // namespace

std::vector<UnevenRuns> find_uneven_runs(const Activity& activity, const Measures& measures) {
  std::map<std::pair<DeviceId, TextId>, RunSeries> kernels;
  std::vector<Ns> busy_until_ns(measures.devices.size(), kUnknown);
  uint32_t position = 0;
  for (const Busy& run : activity.runs) {
    const ActivityLane& lane = activity.lanes[run.lane];
    const DeviceMeasures& device = measures.devices[lane.device];
    Ns& until_ns = busy_until_ns[lane.device];
    const Ns pause_ns = known(until_ns) ? run.start_ns - until_ns : 0;
    until_ns = std::max(until_ns, run.end_ns);
    const Ns length_ns = run.end_ns - run.start_ns;
    const TextId kernel = device.units[lane.row].kernel;
    ++position;
    if (run.doing() != Doing::run || kernel == TextId::none) continue;
    RunSeries& series = kernels[{device.overlap.device, kernel}];
    ++series.all;
    if (2 * static_cast<Ns>(run.error_ns) > length_ns) {
      if (series.all == 1) series.vague_first_ns = length_ns;
      continue;
    }
    series.numbers.push_back(series.all - 1);
    series.lengths_ns.push_back(length_ns);
    series.pauses.push_back(pause_ns < kShortestPauseNs ? 0 : 1 + std::ilogb(pause_ns / kShortestPauseNs));
    series.positions.push_back(position - 1);
  }
  std::vector<UnevenRuns> all;
  for (const auto& [key, series] : kernels) {
    UnevenRuns found = {key.first, key.second};
    const auto runs_before = [&series = series](size_t at) -> int64_t {
      return at == 0 ? 0 : at == series.numbers.size() ? series.all : series.numbers[at];
    };
    for (const BlockOfRuns& block : find_blocks(series.lengths_ns)) {
      found.blocks.push_back({{activity.runs[series.positions[block.first]].start_ns,
                               activity.runs[series.positions[block.end - 1]].end_ns},
                              runs_before(block.end) - runs_before(block.first),
                              block.median_ns});
    }
    // One part of a program may well have both longer runs and longer pauses than another.
    if (found.blocks.empty()) find_pause(series, found);
    if (!found.blocks.empty() || found.paused_runs > 0) all.push_back(std::move(found));
  }
  return all;
}

}  // namespace xferprof
