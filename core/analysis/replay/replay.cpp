#include "core/analysis/replay/replay.h"

#include "core/analysis/finalise.h"
#include "core/analysis/replay/conditions.h"
#include "core/analysis/replay/rewrites.h"
#include "core/analysis/replay/saving.h"
#include "core/analysis/replay/simulation.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// Nothing if there is nothing to batch.
std::optional<Program> rewrite(const Recorded& recorded, const FixedCosts& costs, const Changes& changes) {
  const Graph& graph = recorded.graph;
  Program program = graph.program;
  change_resources(recorded.catalog, graph, costs, changes, program);
  if (changes.batch > 1 && recorded.transfer_rows) {
    batch_transfers(graph, costs, changes.batch, program);
  } else if (changes.batch > 1 && !batch_passes(costs, changes.batch, program)) {
    return std::nullopt;
  }
  if (changes.chunks > 1) cut_into_chunks(costs, changes.chunks, program);
  const int depth = changes.pipeline == 0 && changes.chunks > 1 ? 2 : changes.pipeline;
  if (depth > 0 || changes.async_transfers) pipeline_passes(graph, depth, changes.async_transfers, program);
  return program;
}

// The range costs two more replays.
enum class WithRange : uint8_t { no, yes };

Prediction predict_and_save(const Recorded& recorded, const Changes& changes, WithRange with_range,
                            OutputFile* output) {
  validate(recorded, changes);
  const Graph& graph = recorded.graph;
  const double scale =
      graph.sampled ? ratio(recorded.measures.span.total_ns(), graph.recorded.span.length_ns()) : 1;
  const auto whole = [&](Ns ns) { return graph.sampled ? capped(scale * static_cast<double>(ns)) : ns; };
  Prediction prediction;
  prediction.options = as_options(changes);
  prediction.projected = is_projection(recorded.catalog);
  if (!graph.program.tasks.empty())
    prediction.measured_ns =
        graph.sampled ? recorded.measures.span.total_ns() : graph.recorded.span.length_ns();
  prediction.declined = why_decline(recorded, changes);
  if (!prediction.made() || !recorded.replayed) return prediction;

  const std::optional<Program> program = rewrite(recorded, recorded.costs, changes);
  const std::optional<Schedule> schedule = program ? simulate(*program) : std::nullopt;
  if (!program || !schedule) {
    prediction.declined = program
                              ? "after this change the host's threads would wait for each other for ever"
                              : "no two iterations in a row make the same calls, so they cannot be batched";
    return prediction;
  }
  prediction.replayed_ns = whole(recorded.replayed->span.length_ns());
  prediction.predicted_min_ns = prediction.predicted_max_ns = prediction.predicted_ns =
      whole(schedule->span.length_ns());
  const bool splits_lengths = changes.batch > 1 || changes.chunks > 1 || changes.link_bytes_per_second > 0 ||
                              !changes.speedup.empty();
  if (splits_lengths && with_range == WithRange::yes) {
    for (const auto guess : {FixedCosts::Guess::least, FixedCosts::Guess::most}) {
      const std::optional<Program> other = rewrite(recorded, recorded.costs.guessing(guess), changes);
      const std::optional<Schedule> times = other ? simulate(*other) : std::nullopt;
      if (!times) continue;
      const Ns other_ns = whole(times->span.length_ns());
      prediction.predicted_min_ns = std::min(prediction.predicted_min_ns, other_ns);
      prediction.predicted_max_ns = std::max(prediction.predicted_max_ns, other_ns);
    }
  }
  prediction.path_ns = critical_path_of(graph, *program, *schedule).total_ns;
  for (Ns& total_ns : prediction.path_ns) total_ns = whole(total_ns);
  prediction.assumptions = assumptions_of(recorded, changes);
  if (prediction.projected) {
    prediction.assumptions.insert(prediction.assumptions.begin(),
                                  "The emulated run was first projected onto hardware. Link: " +
                                      recorded.catalog.info.at("projection") + ".");
  }
  if (output == nullptr) return prediction;

  TraceWriter writer(std::move(*output), "predicted");
  save_schedule(recorded.trace, graph, *program, *schedule, false, writer);
  writer.catalog().info["prediction"] = prediction.options.empty() ? "with no change" : prediction.options;
  for (const std::string& assumption : prediction.assumptions)
    writer.catalog().diagnose(Severity::info, "prediction", assumption);
  finalise(writer);
  writer.commit();
  return prediction;
}

}  // namespace

double Prediction::replay_error() const {
  return measured_ns > 0 ? std::abs(ratio(replayed_ns, measured_ns) - 1) : 0;
}

Replay::Replay(const TraceReader& trace, const Selection& selection, uint32_t most_events)
    : Replay(trace, selection, measures_of(trace, selection), most_events) {}

Replay::Replay(const TraceReader& trace, const Selection& selection, const Measures& measures,
               uint32_t most_events)
    : recorded_(std::make_unique<Recorded>(trace, selection, measures, most_events)) {}

Replay::Replay(Replay&&) noexcept = default;
Replay::~Replay() = default;

bool Replay::sampled() const { return recorded_->graph.sampled; }
const std::optional<Loop>& Replay::loop() const { return recorded_->loop; }

CriticalPath Replay::critical_path() const {
  const Graph& graph = recorded_->graph;
  if (graph.program.tasks.empty() || 2 * graph.tasks_without_call > graph.program.tasks.size()) return {};
  CriticalPath path = critical_path_of(graph, graph.program, graph.recorded);
  const Selection& selection = recorded_->selection;
  if (selection.windows.empty()) return path;
  CriticalPath selected;
  for (const PathSegment& segment : path.segments) {
    for (const Interval piece : selection.clip({segment.start_ns, segment.end_ns})) {
      selected.segments.push_back({segment.kind, segment.event, piece.start_ns, piece.end_ns});
      selected.total_ns[static_cast<size_t>(segment.kind)] += piece.length_ns();
      selected.span = {selected.segments.front().start_ns, piece.end_ns};
    }
  }
  return selected;
}

Prediction Replay::predict(const Changes& changes) const {
  return predict_and_save(*recorded_, changes, WithRange::yes, nullptr);
}

Ns Replay::saving_ns(const Changes& changes) const {
  const Prediction prediction = predict_and_save(*recorded_, changes, WithRange::no, nullptr);
  return prediction.made() ? prediction.saving_ns() : 0;
}

Prediction Replay::predict(const Changes& changes, OutputFile output) const {
  return predict_and_save(*recorded_, changes, WithRange::yes, &output);
}

Prediction whatif(const TraceReader& trace, const Selection& selection, const Changes& changes,
                  std::optional<OutputFile> output, const LinkModel& link) {
  const auto ask = [&](const Replay& replay) {
    return output ? replay.predict(changes, std::move(*output)) : replay.predict(changes);
  };
  if (!is_hardware_emulation(trace.catalog())) return ask(Replay(trace, selection, kEventsForWhatif));
  if (const std::string reason = why_not_projectable(trace, selection); !reason.empty()) {
    Prediction prediction;
    prediction.options = as_options(changes);
    prediction.declined = "the emulated run cannot be projected onto hardware: " + reason;
    return prediction;
  }
  const TraceReader projection = project(trace, link, selection);
  return ask(Replay(projection, {}, kEventsForWhatif));
}

}  // namespace xferprof
