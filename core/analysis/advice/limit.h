// The limit: the resource whose speeding up gains most, if that holds at both ends of what is uncertain.
#pragma once

#include "core/analysis/model/model.h"

namespace xferprof {

enum class Limit : uint8_t { unknown, link, compute, launch, host, stream, mpi, stuck, waiting };
inline constexpr size_t kLimits = 9;
std::string_view name_of(Limit limit);

// Whether it is a run of a kernel that is too short to tell from its dispatch.
bool is_all_dispatch(const Platform& platform, const Graph& graph, const Task& task);

// A time for each resource.
struct ByResource {
  std::array<double, kLimits> ns{};

  double& operator[](Limit limit) { return ns[static_cast<size_t>(limit)]; }
  double operator[](Limit limit) const { return ns[static_cast<size_t>(limit)]; }
  void add(const ByResource& other, double weight = 1);
};

// What each resource means to some part of the recording.
struct Stakes {
  double length_ns = 0;
  double replayed_ns = 0;           // of that; the rest is judged by its measured shares
  double late_ns = 0;               // by which ends that were noticed late may have come earlier
  double paced_ns = 0;              // of the length, in loops that sleep until their input comes
  double video_ns = 0;              // of the length, with frames that flow whatever the host does
  double frame_waits_ns = 0;        // of that, the host's waits for them
  double waiting_ns = 0;            // with nothing in flight, the host slept
  double working_ns = 0;            // or worked
  std::array<ByResource, 3> gains;  // when it is faster; by End of the fixed costs
  ByResource losses;                // when it is as much slower: the time that it decides

  const ByResource& likely_gains() const { return gains[static_cast<size_t>(End::likely)]; }
  void add(const Stakes& other);
};

// Of the phase's part of the span; or of the whole phase, if it is the host's.
Stakes stakes_of(const Model& model, size_t phase);

struct Winner {
  Limit limit{};  // with the likely costs
  Limit rival{};  // at an end of their range, if nothing wins throughout
};
Winner winner_of(const Stakes& stakes);

}  // namespace xferprof
