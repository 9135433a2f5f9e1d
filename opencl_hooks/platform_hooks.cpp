// Notes that the loader found no driver, which is then why the trace is empty.
#include "opencl_hooks/doors.h"

namespace xferprof::opencl_hooks {
namespace {

// Bound only: a loader without drivers calls no layer.
cl_int get_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  const cl_int result = interpose::real<get_platforms>()(room, platforms, count);
  const bool none =
      result == CL_PLATFORM_NOT_FOUND_KHR || (result == CL_SUCCESS && count != nullptr && *count == 0);
  if (Session* session = recorder.session; session != nullptr && none) session->no_opencl_platform = 1;
  return result;
}
XFERPROF_HOOK_FOR(outside_xrt, get_platforms, "clGetPlatformIDs");

}  // namespace
}  // namespace xferprof::opencl_hooks
