// More iterations in flight would overlap a loop's stages.
#include "core/analysis/advice/pipelines.h"

namespace xferprof {
namespace {

// The call that waits for a run of a kernel whose CUs could all be running, if they only take turns.
Place wait_that_makes_turns(const Advisor& advisor) {
  const Program& program = advisor.program;
  const auto has_twins = [](const LoopStage& stage) {
    return stage.kind == StageKind::compute && stage.lanes > 1;
  };
  if (cus_taking_turns(advisor.graph) == 0 ||
      std::none_of(advisor.loop->stages.begin(), advisor.loop->stages.end(), has_twins))
    return {};
  const Index start = advisor.typical_run();
  const std::vector<Index>& thread = program.threads[program.steps[start].thread];
  const auto wait = std::find_if(std::find(thread.begin(), thread.end(), start), thread.end(),
                                 [&](Index step) { return program.steps[step].blocked; });
  return advisor.model.place(advisor.piece, wait == thread.end() ? kNoIndex : *wait);
}

void find_work_between_packets(Advisor& advisor) {
  const Changes changes = Changes().add("pipeline", 2);
  const Ns saving_ns = advisor.loop != nullptr ? advisor.saving_ns(changes) : 0;
  if (!advisor.worth(saving_ns, Policy::kWorthARewrite)) return;
  const Loop& loop = *advisor.loop;
  Remark evidence = slack_evidence("serial_loop.stream", loop);
  evidence.figures.insert(evidence.figures.end(),
                          {{"sets", 2}, {"between_ns", loop.may_be_paced() ? loop.between_ns : kUnknown}});
  advisor.add({"serial_loop", evidence, changes, saving_ns, Effort::pipeline},
              advisor.typical_step([](const Task& task) { return task.kind == TaskKind::stream; }));
}

}  // namespace

void find_serial_loop(Advisor& advisor) {
  if (advisor.piece.streams) return find_work_between_packets(advisor);
  if (!has_slack(advisor) || has_all_in_flight(*advisor.loop)) return;
  const Pipeline pipeline = best_blocking_pipeline(advisor);
  if (pipeline.depth == 0) return;
  const Loop& loop = *advisor.loop;
  Remark evidence = slack_evidence("serial_loop", loop);
  evidence.figures.insert(evidence.figures.end(),
                          {{"sets", pipeline.depth},
                           {"threads", loop.threads > 1 ? loop.threads : kUnknown},
                           {"between_ns", loop.may_be_paced() ? loop.between_ns : kUnknown},
                           {"wait", wait_that_makes_turns(advisor)}});
  advisor.add({loop.depth == 1 ? "serial_loop" : "shallow_pipeline", evidence, pipeline.changes,
               pipeline.saving_ns, Effort::pipeline},
              advisor.typical_run());
}

}  // namespace xferprof
