// The scalar types of a trace: times, and a distinct type for each kind of id.
#pragma once

#include <cstdint>
#include <limits>

namespace xferprof {

// Nanoseconds; as an instant, from the trace's start.
using Ns = int64_t;

// An int64_t field of a row that holds this is NULL in the trace.
inline constexpr int64_t kUnknown = std::numeric_limits<int64_t>::min();
constexpr bool known(int64_t value) { return value != kUnknown; }

struct Interval {
  Ns start_ns = 0;
  Ns end_ns = 0;
  Ns length_ns() const { return end_ns - start_ns; }
};

// Ids count from 1; `none` is NULL in the trace.
enum class EventId : uint32_t { none };  // transfers, runs and calls, in the order in which the host asked
enum class BufferId : uint32_t { none };
enum class RangeId : uint32_t { none };
enum class TextId : uint32_t { none };
enum class ProcessId : uint32_t { none };
enum class DeviceId : uint32_t { none };
enum class CuId : uint32_t { none };
enum class CuSetId : uint32_t { none };
enum class QueueId : uint32_t { none };
enum class FunctionId : uint32_t { none };
enum class SiteId : uint32_t { none };
enum class ParameterId : uint32_t { none };
enum class ThreadId : uint32_t { none };  // the system's own number, unique within a process

template <class Id>
constexpr uint32_t number(Id id) {
  return static_cast<uint32_t>(id);
}

}  // namespace xferprof
