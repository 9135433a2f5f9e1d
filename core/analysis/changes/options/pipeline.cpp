// --pipeline N: each thread keeps N iterations in flight, on N sets of buffers.
#include "core/analysis/changes/conditions.h"
#include "core/analysis/model/streams.h"

namespace xferprof {
namespace {

// A DMA takes one packet at a time, so the calls stay in their order, and more than two sets gain nothing.
Obstacle overlap_packets(int depth, Rewrite& rewrite) {
  if (!rewrite.piece.loop) return Remark{"declined.single_pass"};
  if (depth == 1) return Remark{"declined.streams"};
  if (Obstacle obstacle = needs_movable_passes(rewrite)) return obstacle;
  work_during_packets(rewrite.graph(), rewrite.program);
  rewrite.assumptions.push_back({"assumed.packets"});
  return needs_independence(rewrite);
}

Obstacle set_depth(int depth, Rewrite& rewrite) {
  if (rewrite.piece.streams) return overlap_packets(depth, rewrite);
  if (Obstacle obstacle = needs_buffers(rewrite)) return obstacle;
  if (!rewrite.piece.loop && !rewrite.chunked)
    return Remark{rewrite.piece.passes.count > 1 ? "declined.thread_for_each_pass" : "declined.single_pass"};
  rewrite.in_flight = depth;
  if (depth == 1 || rewrite.chunked) return {};
  rewrite.assumptions.push_back({"assumed.pipeline", {{"depth", depth}}});
  return needs_independence(rewrite);
}

Change parse_pipeline(const std::string& value) {
  const int depth = parse_count("pipeline", value);
  return {{}, Stage::depth, [=](Rewrite& rewrite) { return set_depth(depth, rewrite); }};
}

}  // namespace

ChangeOption pipeline_option() { return {"pipeline", "N", 30, false, parse_pipeline}; }

}  // namespace xferprof
