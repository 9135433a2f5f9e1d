// --pinned: the host's memory is the runtime's own, so nobody copies the bytes on the host.
#include "core/analysis/changes/conditions.h"
#include "core/analysis/statistics.h"

namespace xferprof {
namespace {

// An OpenCL driver copies within the transfer, and may hold the calling thread meanwhile.
bool pin_transfers(const Calibration& calibration, Rewrite& rewrite) {
  bool pinned = false;
  for (Task& task : rewrite.program.tasks) {
    if (!task.pageable) continue;
    const Transfer& row = rewrite.graph().transfers[task.row];
    task.pageable = false;
    task.service_ns =
        std::min(task.service_ns, capped(calibration.transfer_ns(row.direction, {}, task.bytes)));
    task.fixed_ns = std::min(task.service_ns,
                             capped(rewrite.model.platform.link_of(row).latency_ns.at(rewrite.guess.fixed)));
    Step& step = rewrite.program.steps[task.step];
    for (Ns* delay_ns : {&task.issue_ns, &task.lag_ns, &step.own_ns, &step.wake_ns})
      *delay_ns = std::min(*delay_ns, usual::kCallNs);
    if (step.role != CallRole::transfer) step.awaits.clear();
    pinned = true;
  }
  rewrite.program.link_slowdown = rewrite.model.platform.link_slowdown.at(rewrite.guess.sharing);
  return pinned;
}

// With XRT the host makes the copy itself. Only its calibrated time goes: the rest is page faults, which
// stay.
bool leave_out_copies(const Calibration& calibration, Rewrite& rewrite) {
  bool left_out = false;
  for (Step& step : rewrite.program.steps) {
    const int64_t bytes = copies_bytes(step.role) ? rewrite.graph().calls[step.row].bytes : 0;
    if (bytes <= 0) continue;
    const Direction direction = step.role == CallRole::host_write ? Direction::h2d : Direction::d2h;
    const double copy_ns = calibration.transfer_ns(direction, HostMemory::pageable, bytes) -
                           calibration.transfer_ns(direction, HostMemory::pinned, bytes);
    step.own_ns -= std::clamp<Ns>(capped(copy_ns), 0, step.own_ns);
    left_out = true;
  }
  return left_out;
}

Obstacle pin(Rewrite& rewrite) {
  if (Obstacle obstacle = needs_link(rewrite)) return obstacle;
  const std::optional<Calibration>& calibration = rewrite.model.platform.calibration;
  if (!calibration) return Remark{"declined.not_calibrated"};
  if (!(calibration->api == Api::xrt ? leave_out_copies : pin_transfers)(*calibration, rewrite))
    return Remark{"declined.nothing_pageable"};
  rewrite.conditions.push_back({"pageable_memory.requires"});
  rewrite.assumptions.push_back({"assumed.pinned"});
  return {};
}

}  // namespace

ChangeOption pinned_option() {
  return {"pinned", nullptr, 80, false, [](const std::string&) { return Change{{}, Stage::resources, pin}; }};
}

}  // namespace xferprof
