// Calls that block keep a thread from its other iterations, even in a pipeline.
#include "core/analysis/advice/pipelines.h"
#include "core/common/strings.h"

namespace xferprof {

void find_blocking_transfers(Advisor& advisor) {
  if (!has_slack(advisor) || has_all_in_flight(*advisor.loop)) return;
  const Index step = advisor.typical_step([&](const Task& task) {
    return task.crosses_link() && task.pass != kNoIndex &&
           advisor.program.steps[task.step].role == CallRole::transfer;
  });
  if (step == kNoIndex) return;
  // pyxrt keeps the interpreter's lock while it waits, so more threads would gain nothing.
  const Place place = advisor.model.place(advisor.piece, step);
  if (place.is_python() && begins_with(place.name, "xrt::")) return;
  const Pipeline blocking = best_blocking_pipeline(advisor);
  const Pipeline pipeline = best_asynchronous_pipeline(advisor);
  const Ns saving_ns = pipeline.saving_ns - blocking.saving_ns;
  if (!advisor.worth(saving_ns, Policy::kWorthARewrite)) return;
  const bool on_top = blocking.depth > 0;
  Remark evidence =
      slack_evidence(on_top ? "blocking_transfers.on_top" : "blocking_transfers", *advisor.loop);
  evidence.figures.insert(
      evidence.figures.end(),
      {{"sets", pipeline.depth}, {"threads", advisor.loop->threads > 1 ? advisor.loop->threads : kUnknown}});
  advisor.add({"blocking_transfers", evidence, pipeline.changes, saving_ns, Effort::pipeline,
               !on_top                    ? ""
               : advisor.loop->depth == 1 ? "serial_loop"
                                          : "shallow_pipeline"},
              step);
}

}  // namespace xferprof
