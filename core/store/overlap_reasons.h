// The sentences of the `overlap` view's `reason`. They live with the views, which need no xferprof to be
// read.
#pragma once

#include "core/store/codes.h"

namespace xferprof {

constexpr std::string_view reason_text(NoRatio reason) {
  switch (reason) {
    case NoRatio::unknown:
      break;
    case NoRatio::hw_emu:
      return "hardware emulation: the wall clock measures the simulator";
    case NoRatio::sw_emu:
      return "software emulation: the kernels ran on the host's processor";
    case NoRatio::streams:
      return "data streams through the device, whose work the host cannot see";
    case NoRatio::shared_memory:
      return "shared memory: nothing crosses a link";
    case NoRatio::unobserved_link:
      return "link traffic not observed: it goes through P2P or host-only buffers";
    case NoRatio::no_transfer:
      return "no transfer between host and device finished";
    case NoRatio::restarts:
      return "the kernel restarts itself, so the host cannot see when it works";
    case NoRatio::no_end_seen:
      return "the end of no run was seen";
    case NoRatio::free_running:
      return "the cores are free-running, so the host cannot see when they work";
    case NoRatio::no_run_finished:
      return "no run finished";
    case NoRatio::no_run:
      return "no kernel ran";
    case NoRatio::uncertain_ends:
      return "the ends of the operations are too uncertain for one figure";
  }
  return "";
}

}  // namespace xferprof
