// Findings about the order and the size of a host's work.
#include <fmt/core.h>

#include <set>

#include "core/analysis/findings/advisor.h"
#include "core/analysis/statistics.h"
#include "core/analysis/verdict.h"
#include "core/common/units.h"

namespace xferprof {
namespace {

constexpr int kAdvisedBatch = 16;
constexpr int kAdvisedChunks = 8;
constexpr size_t kFewestForBatching = 32;

std::string length_text(Ns ns) { return format_duration(static_cast<double>(ns)); }

class StructureSearch {
 public:
  explicit StructureSearch(Advisor& advisor)
      : advisor_(advisor),
        recorded_(advisor.recorded),
        graph_(advisor.graph),
        program_(graph_.program),
        loop_(recorded_.loop) {
    const auto& devices = recorded_.measures.devices;
    tiny_runs_ = std::any_of(devices.begin(), devices.end(), runs_are_tiny);
    has_link_ = std::any_of(devices.begin(), devices.end(),
                            [](const DeviceMeasures& d) { return d.overlap.transfer_ns > 0; });
  }

  void search() {
    const bool batched = tiny_runs_ && advise_fewer_launches();
    if (!batched || recorded_.transfer_rows) advise_fewer_transfers();
    if (!loop_) {
      advise_chunks();
    } else if (loop_->evident() && !batched && !advise_out_of_order_queue()) {
      advise_pipeline();
    }
    if (!tiny_runs_) advise_all_cus();
  }

 private:
  // A step from the middle of the program that asks for such a task; none if there is none.
  template <class Holds>
  Index typical_step(Holds holds) const {
    std::vector<Index> steps;
    for (const Task& task : program_.tasks) {
      if (holds(task)) steps.push_back(task.step);
    }
    return steps.empty() ? kNoIndex : steps[steps.size() / 2];
  }
  Index typical_run() const {
    return typical_step([](const Task& task) { return task.kind == TaskKind::run; });
  }
  bool blocks(const Task& task) const {
    return task.kind <= TaskKind::download && program_.steps[task.step].role == CallRole::transfer;
  }

  bool advise_fewer_launches() {
    if (graph_.runs.size() < kFewestForBatching) return false;
    Changes changes;
    changes.batch = kAdvisedBatch;
    const Ns saving_ns = recorded_.transfer_rows ? 0 : advisor_.saving_ns(changes);
    if (!advisor_.worth(saving_ns, Advisor::kWorthARewrite)) return false;
    Lengths lengths;
    for (const Run& run : graph_.runs) lengths.add(run.end_ns - run.start_ns, run.end_error_ns);
    advisor_.add({"launch_bound",
                  "Launch-bound",
                  fmt::format("the median run takes {}, and a dispatch alone takes some tens of us.",
                              length_text(lengths.median_ns())),
                  {},
                  {},
                  saving_ns},
                 {"Give each run more work, by batching items or moving the loop into the kernel. More CUs "
                  "will not help."},
                 changes, typical_run());
    return true;
  }

  void advise_fewer_transfers() {
    const auto is_small = [&](const Task& task) {
      return task.kind <= TaskKind::download && task.bytes <= 262'144 &&
             2 * recorded_.costs.of(task) > task.service_ns;
    };
    std::vector<int64_t> sizes;
    Ns small_ns = 0;
    for (const Task& task : program_.tasks) {
      if (!is_small(task)) continue;
      sizes.push_back(task.bytes);
      add_capped(small_ns, task.service_ns + task.lag_ns);
    }
    if (sizes.size() < kFewestForBatching ||
        ratio(small_ns, graph_.recorded.span.length_ns()) < Advisor::kWorthARewrite)
      return;
    // Batching iterations also saves dispatches: the transfers must be worth it by themselves.
    Changes without;
    without.keep_of_transfer = [](const Transfer& row) { return row.bytes <= 262'144 ? 0.0 : 1.0; };
    if (!advisor_.worth(advisor_.saving_ns(without), Advisor::kWorthARewrite)) return;
    Changes changes;
    changes.batch = kAdvisedBatch;
    const Ns saving_ns = advisor_.saving_ns(changes);
    if (!advisor_.worth(saving_ns, Advisor::kWorthARewrite)) return;
    advisor_.add({"small_transfers",
                  "Many small transfers",
                  fmt::format("{} of the transfers are mostly latency, with a median of {}.",
                              format_percent(ratio(static_cast<int64_t>(sizes.size()),
                                                   static_cast<int64_t>(graph_.transfers.size()))),
                              format_bytes(static_cast<double>(median(sizes)))),
                  {},
                  {},
                  saving_ns},
                 {"Gather the pieces in one xrt::bo and sync it once.",
                  "Gather the pieces in one cl_mem and move it with one command.",
                  "Gather the pieces in one pynq.allocate() buffer and sync it once."},
                 changes, typical_step(is_small));
  }

  void advise_chunks() {
    if (!has_link_ || graph_.runs.empty() ||
        ratio(recorded_.measures.span.exposed_transfer_ns, recorded_.measures.span.total_ns()) <
            Advisor::kWorthARewrite)
      return;
    Changes changes;
    changes.chunks = kAdvisedChunks;
    const Ns saving_ns = advisor_.saving_ns(changes);
    if (!advisor_.worth(saving_ns, Advisor::kWorthARewrite)) return;
    advisor_.add(
        {"single_pass",
         "Single pass",
         "the upload, the run and the download follow one another, so none can hide.",
         {},
         {},
         saving_ns},
        {"If the work divides, cut it into chunks (sub-buffers of each xrt::bo) and sync the next while the "
         "kernel runs.",
         "If the work divides, cut it into chunks (clCreateSubBuffer) and enqueue each with events on an "
         "out-of-order queue.",
         "If the work divides, cut it into slices, and sync the next while kernel.start() runs on the last."},
        changes, typical_run());
  }

  bool advise_out_of_order_queue() {
    const auto in_order = [&](const Task& task) {
      const QueueId queue = graph_.operation(task).queue;
      return task.kind == TaskKind::run && queue != QueueId::none && recorded_.catalog.queues[queue].in_order;
    };
    const Index step = typical_step(in_order);
    if (step == kNoIndex) return false;
    Changes changes;
    changes.out_of_order_queues = true;
    const Ns saving_ns = advisor_.saving_ns(changes);
    Changes pipeline;
    pipeline.pipeline = 2;
    // With one set of buffers, another queue gains only a part of what the rewrite does.
    if (!advisor_.worth(saving_ns, Advisor::kWorthARewrite) ||
        4 * saving_ns < 3 * advisor_.saving_ns(pipeline))
      return false;
    advisor_.add({"in_order_queue",
                  "In-order queue",
                  "commands wait for earlier ones with which they share no data.",
                  {},
                  {},
                  saving_ns},
                 {"Create the queue with CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, and order each iteration's "
                  "commands with events."},
                 changes, step);
    return true;
  }

  // The shallowest pipeline that gains nearly as much as any.
  std::pair<Changes, Ns> best_pipeline(bool async_transfers, int shallowest) const {
    int lanes = 1;
    for (const LoopStage& stage : loop_->stages)
      lanes = stage.kind == StageKind::compute ? std::max(lanes, stage.lanes) : lanes;
    std::pair<Changes, Ns> best = {{}, 0};
    for (const int depth : std::set<int>{shallowest, shallowest + 1, std::max(shallowest, lanes + 1)}) {
      Changes changes;
      changes.pipeline = static_cast<int>(std::min<int64_t>(depth, loop_->iterations));
      changes.async_transfers = async_transfers;
      const Ns saving_ns = advisor_.saving_ns(changes);
      if (advisor_.worth(saving_ns - best.second, Advisor::kWorthAnEdit)) best = {changes, saving_ns};
    }
    return best;
  }

  // Every iteration already has its own buffers: only the order of the calls keeps the stages apart.
  void advise_interleaving(const std::string& evidence) {
    Changes changes;
    changes.pipeline = static_cast<int>(std::min<int64_t>(loop_->iterations, INT32_MAX));
    const Ns saving_ns = advisor_.saving_ns(changes);
    if (!advisor_.worth(saving_ns, Advisor::kWorthARewrite)) return;
    advisor_.add(
        {"separate_phases", "Uploads, runs and downloads in separate phases", evidence, {}, {}, saving_ns},
        {"Start each run right after its own upload, and download each result as soon as its run has ended.",
         "Drop the clFinish between the phases: let each run wait for its own upload's event, and each "
         "download for its run's."},
        changes, typical_run());
  }

  void advise_pipeline() {
    if (graph_.runs.empty() ||
        ratio(loop_->period_ns - loop_->perfect_period_ns(), loop_->period_ns) < Advisor::kWorthARewrite)
      return;
    const std::string evidence =
        fmt::format("an iteration takes {}, and its slowest stage {}.", length_text(loop_->period_ns),
                    length_text(loop_->perfect_period_ns()));
    const int depth = std::max(1, loop_->depth / loop_->threads);
    if (4 * int64_t{loop_->in_flight} >= 3 * loop_->iterations) return advise_interleaving(evidence);
    auto [changes, saving_ns] = best_pipeline(false, depth + 1);
    if (depth > 1) {
      // What the model gains at the depth that the host already has, the host would not.
      Changes same;
      same.pipeline = depth;
      saving_ns -= std::max<Ns>(0, advisor_.saving_ns(same));
    }
    const bool advised = advisor_.worth(saving_ns, Advisor::kWorthARewrite);
    if (advised) {
      const std::string sets = fmt::format("If the iterations are independent, use {} sets of buffers{}",
                                           changes.pipeline, loop_->threads > 1 ? " in each thread" : "");
      const char* moves = has_link_ ? "upload" : "fill";
      const bool serial = loop_->depth == 1;
      advisor_.add(
          {serial ? "serial_loop" : "shallow_pipeline",
           serial ? "Serial loop" : "Shallow pipeline",
           evidence + (loop_->may_be_paced()
                           ? " Nothing is gained if the host only waits for paced input between them."
                           : ""),
           {},
           {},
           saving_ns},
          {fmt::format("{}, each with its own xrt::run: {} and start the next iteration before you wait() "
                       "for this one.",
                       sets, moves),
           fmt::format("{}, each with its own queue or events: enqueue the next iteration before you wait "
                       "for this one.",
                       sets),
           fmt::format("{}: {} and start the next iteration before you wait for this one. Where you call() a "
                       "kernel, that is start() in place of call().",
                       sets, moves)},
          changes, typical_run());
    }
    const Index step = typical_step([&](const Task& task) { return blocks(task) && task.pass != kNoIndex; });
    if (step == kNoIndex) return;
    const auto [async, async_saving_ns] = best_pipeline(true, std::max(2, depth));
    if (!advisor_.worth(async_saving_ns - std::max<Ns>(0, saving_ns), Advisor::kWorthARewrite)) return;
    advisor_.add({"blocking_transfers",
                  "Blocking transfers",
                  advised ? "even in a pipeline, the thread does nothing else while it waits for one. This "
                            "saving comes on top of the pipeline's."
                          : "the thread does nothing else while it waits for one, so " + evidence,
                  {},
                  {},
                  async_saving_ns - (advised ? saving_ns : 0)},
                 {"Sync from an xrt::queue or a thread for each direction, so that uploads, downloads and "
                  "host work overlap.",
                  "Pass CL_FALSE for blocking, and order the commands with events on an out-of-order queue.",
                  "Sync from a thread for each direction, so that uploads, downloads and host work overlap."},
                 async, step);
  }

  void advise_all_cus() {
    for (const DeviceMeasures& device : recorded_.measures.devices) {
      std::map<std::pair<TextId, TextId>, std::vector<const UnitUse*>> kernels;
      for (const UnitUse& unit : device.units) {
        if (unit.cu != CuId::none && unit.observed() && !unit.linked)
          kernels[{unit.kernel, recorded_.catalog.compute_units[unit.cu].xclbin_uuid}].push_back(&unit);
      }
      for (const auto& [key, units] : kernels) {
        if (advise_all_cus(key.first, units)) return;
      }
    }
  }

  bool advise_all_cus(TextId kernel, const std::vector<const UnitUse*>& units) {
    const auto [least, most] =
        std::minmax_element(units.begin(), units.end(),
                            [](const UnitUse* a, const UnitUse* b) { return a->busy_ns < b->busy_ns; });
    const Index step = typical_step([&](const Task& task) {
      return task.pool != kNoIndex && graph_.runs[task.row].kernel == kernel &&
             program_.pools[task.pool].size() < units.size();
    });
    if (step == kNoIndex || ratio((*least)->busy_ns, (*most)->busy_ns) > 0.75) return false;
    const std::string& name = recorded_.catalog.text(kernel);
    Changes changes;
    changes.cus[name] = static_cast<int>(units.size());
    Ns saving_ns = advisor_.saving_ns(changes);
    if (loop_ && !advisor_.worth(saving_ns, Advisor::kWorthARewrite)) {
      // More CUs only help with more runs in flight; the pipeline's own gain is another finding's.
      Changes pipeline;
      changes.pipeline = pipeline.pipeline = static_cast<int>(units.size()) + 1;
      saving_ns = advisor_.saving_ns(changes);
      if (!advisor_.worth(saving_ns - advisor_.saving_ns(pipeline), Advisor::kWorthARewrite)) return false;
    }
    if (!advisor_.worth(saving_ns, Advisor::kWorthARewrite)) return false;
    const auto unused =
        std::count_if(units.begin(), units.end(), [](const UnitUse* unit) { return unit->runs == 0; });
    const std::string evidence =
        unused > 0 ? fmt::format("{} of the {} CUs of {} never ran.", unused, units.size(), name)
                   : fmt::format("the CUs of {} were busy for between {} and {}.", name,
                                 length_text((*least)->busy_ns), length_text((*most)->busy_ns));
    advisor_.add(
        {unused > 0 ? "unused_cus" : "uneven_cus",
         unused > 0 ? "Unused CUs" : "Unevenly used CUs",
         evidence,
         {},
         {},
         saving_ns},
        {"Keep a run in flight on each: open xrt::kernel without a CU's name, or once for each CU with "
         "buffers in that CU's banks.",
         "Keep a run in flight on each: create the kernel without a CU's name, or once for each CU with "
         "buffers in that CU's banks.",
         "Keep a run in flight on each: start() every CU of the overlay, with buffers in that CU's banks."},
        changes, step);
    return true;
  }

  Advisor& advisor_;
  const Recorded& recorded_;
  const Graph& graph_;
  const Program& program_;
  const std::optional<Loop>& loop_;
  bool tiny_runs_ = false;
  bool has_link_ = false;
};

}  // namespace

void advise_on_structure(Advisor& advisor) { StructureSearch(advisor).search(); }

}  // namespace xferprof
