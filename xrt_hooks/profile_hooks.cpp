// XRT's own regions and marks: xrt::profile::user_range and user_event.
#include "core/capture/annotations.h"
#include "xrt_hooks/abi.h"

namespace xferprof::xrt_hooks {
namespace {

// XRT's own profiler, if it is on, still sees each of them.
template <bool kConstructs>
void* start_user_range(void* range, const char* label, const char* tooltip) {
  real<start_user_range<kConstructs>>()(range, label, tooltip);
  begin_range(key_of(range), label);
  return range;
}
XFERPROF_HOOK(start_user_range<true>, "_ZN3xrt7profile10user_rangeC1EPKcS3_");
XFERPROF_HOOK(start_user_range<false>, "_ZN3xrt7profile10user_range5startEPKcS3_");

template <int kTag>
void* end_user_range(void* range) {
  end_range(key_of(range));
  real<end_user_range<kTag>>()(range);
  return range;
}
XFERPROF_HOOK(end_user_range<0>, "_ZN3xrt7profile10user_range3endEv");
XFERPROF_HOOK(end_user_range<1>, "_ZN3xrt7profile10user_rangeD1Ev");
XFERPROF_HOOK(end_user_range<2>, "_ZN3xrt7profile10user_rangeD2Ev");

void mark_user_event(void* event, const char* label) {
  mark(label, now_ns());
  real<mark_user_event>()(event, label);
}
XFERPROF_HOOK(mark_user_event, "_ZN3xrt7profile10user_event4markEPKc");

// XRT counts such a time from the start of its own clock, and has a function that reads it.
void mark_at_xrt_time(const char* label, int64_t xrt_time_ns) {
  static Import<unsigned long()> xrt_now_ns("_ZN8xrt_core7time_nsEv");
  mark(label,
       now_ns() + (xrt_now_ns.get() != nullptr ? xrt_time_ns - static_cast<int64_t>(xrt_now_ns.get()()) : 0));
}

void mark_user_event_at(void* event, const int64_t* time_ns, const char* label) {
  mark_at_xrt_time(label, *time_ns);
  real<mark_user_event_at>()(event, time_ns, label);
}
XFERPROF_HOOK(mark_user_event_at,
              "_ZN3xrt7profile10user_event12mark_time_nsERK" XRT_DURATION("1000000000") "PKc");

// The C API's numbers are kept apart from addresses.
Key key_of_range_number(unsigned number) { return Key{uint64_t{1} << 63 | number}; }

void c_start_range(unsigned number, const char* label, const char* tooltip) {
  real<c_start_range>()(number, label, tooltip);
  begin_range(key_of_range_number(number), label);
}
XFERPROF_HOOK_FOR(outside_xrt, c_start_range, "xrtURStart");

void c_end_range(unsigned number) {
  end_range(key_of_range_number(number));
  real<c_end_range>()(number);
}
XFERPROF_HOOK_FOR(outside_xrt, c_end_range, "xrtUREnd");

void c_mark(const char* label) {
  mark(label, now_ns());
  real<c_mark>()(label);
}
XFERPROF_HOOK_FOR(outside_xrt, c_mark, "xrtUEMark");

void c_mark_at(unsigned long long time_ns, const char* label) {
  mark_at_xrt_time(label, static_cast<int64_t>(time_ns));
  real<c_mark_at>()(time_ns, label);
}
XFERPROF_HOOK_FOR(outside_xrt, c_mark_at, "xrtUEMarkTimeNs");

}  // namespace
}  // namespace xferprof::xrt_hooks
