#include "opencl_hooks/event_times.h"

namespace xferprof::opencl_hooks {
namespace {

// 0 if the driver does not give it.
cl_ulong time_of(cl_event event, cl_profiling_info name) {
  cl_ulong time_ns = 0;
  const cl_int result =
      driver_of(event).clGetEventProfilingInfo(event, name, sizeof time_ns, &time_ns, nullptr);
  return result == CL_SUCCESS ? time_ns : 0;
}

// The times of queueing and submission serve mostly to relate the clocks, which drift little in a
// millisecond. So a driver whose answers are dear is asked for them only that often.
void read_early_times(Completed& record, cl_event event, QueueInfo& queue) {
  constexpr auto kRelaxed = std::memory_order_relaxed;
  constexpr int64_t kBetweenSamplesNs = 1'000'000;
  constexpr int64_t kDearPairNs = 400;
  constexpr int kSamplesToBeSure = 4;
  const bool is_sample = record.head.time_ns - queue.sampled_ns.load(kRelaxed) >= kBetweenSamplesNs;
  const int dear_samples = queue.dear_samples.load(kRelaxed);
  if (!is_sample && dear_samples == kSamplesToBeSure) return;
  const int64_t start_ns = is_sample ? now_ns() : 0;
  record.queued_ns = time_of(event, CL_PROFILING_COMMAND_QUEUED);
  record.submit_ns = time_of(event, CL_PROFILING_COMMAND_SUBMIT);
  if (!is_sample) return;
  const bool dear = now_ns() - start_ns > kDearPairNs;
  queue.dear_samples.store(dear ? std::min(dear_samples + 1, kSamplesToBeSure) : 0, kRelaxed);
  queue.sampled_ns.store(start_ns, kRelaxed);
}

// A driver that times its work need not time these. To take that for a queue with no times would bring
// callbacks back, and NVIDIA's driver stays slow long after its last callback.
bool may_have_done_nothing(cl_event event) {
  cl_command_type type = 0;
  driver_of(event).clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr);
  constexpr cl_command_type kTypes[] = {
      CL_COMMAND_MAP_BUFFER, CL_COMMAND_MAP_IMAGE,           CL_COMMAND_UNMAP_MEM_OBJECT, CL_COMMAND_SVM_MAP,
      CL_COMMAND_SVM_UNMAP,  CL_COMMAND_MIGRATE_MEM_OBJECTS, CL_COMMAND_MARKER,           CL_COMMAND_BARRIER};
  return std::find(std::begin(kTypes), std::end(kTypes), type) != std::end(kTypes);
}

}  // namespace

Knowledge knowledge_from(cl_int status) {
  return status == CL_COMPLETE ? Knowledge::completed : status < 0 ? Knowledge::failed : Knowledge::none;
}

Knowledge ask_status(cl_event event) {
  cl_int status = CL_QUEUED;
  driver_of(event).clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return knowledge_from(status);
}

bool record_if_ended(Writer* writer, Op op, cl_event event, QueueInfo& queue, Knowledge knowledge,
                     bool prompt) {
  const bool wants_times = queue.profiled && !queue.over_xrt;
  // Only a command that has completed has times. To ask of one that may still run would be an error, of which
  // a driver may tell the host.
  cl_ulong end_ns =
      wants_times && knowledge == Knowledge::waited_for ? time_of(event, CL_PROFILING_COMMAND_END) : 0;
  if (knowledge == Knowledge::none || knowledge == Knowledge::waited_for)
    knowledge = end_ns != 0 ? Knowledge::completed : ask_status(event);
  if (knowledge == Knowledge::none || writer == nullptr) return knowledge != Knowledge::none;
  const uint8_t flags = (knowledge == Knowledge::failed ? Completed::kFailed : 0) |
                        (wants_times ? Completed::kProfiled : 0) | (prompt ? Completed::kPrompt : 0);
  Completed record{at(now_ns(), op, flags)};
  if (wants_times && knowledge == Knowledge::completed) {
    record.end_ns = end_ns != 0 ? end_ns : time_of(event, CL_PROFILING_COMMAND_END);
    record.start_ns = time_of(event, CL_PROFILING_COMMAND_START);
    read_early_times(record, event, queue);
    if (record.start_ns != 0 || !may_have_done_nothing(event))
      queue.gave_no_times.store(record.start_ns == 0, std::memory_order_relaxed);
  }
  writer->write(record);
  return true;
}

}  // namespace xferprof::opencl_hooks
