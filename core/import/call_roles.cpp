#include "core/import/call_roles.h"

#include "core/common/strings.h"

namespace xferprof {
namespace {

// The first entry that a name begins with gives its role.
constexpr std::pair<CallRole, std::string_view> kRolePrefixes[] = {
    {CallRole::other, "clEnqueueMarker clEnqueueBarrier clEnqueueWaitForEvents"},
    {CallRole::start,
     "xrt::run::start xrtRunStart xrtKernelRun clEnqueueTask clEnqueueNDRangeKernel xclExecBuf"},
    {CallRole::wait, "xrt::run::wait xrtRunWait clFinish clWaitForEvents xclExecWait"},
    {CallRole::poll, "xrt::run::state xrtRunState clGetEventInfo"},
    {CallRole::transfer, "xrt::bo::sync xrt::bo::copy xrtBOSync xrtBOCopy xclSyncBO xclCopyBO xclUnmgdP"},
    {CallRole::enqueue, "clEnqueue xrt::bo::async"},
    {CallRole::load,
     "xrt::device::load_xclbin xrtDeviceLoadXclbin clCreateProgramWithBinary xclLoadXclbin xclLoadXclBin"},
    {CallRole::alloc,
     "xrt::bo::bo xrtBOAlloc xrtBOSubAlloc clCreateBuffer clCreateSubBuffer clCreateImage xclAlloc"},
    {CallRole::free, "xrtBOFree clReleaseMemObject xclFreeBO"},
    {CallRole::host_write, "xrt::bo::write xrtBOWrite xclWriteBO"},
    {CallRole::host_read, "xrt::bo::read xrtBORead xclReadBO"},
    {CallRole::map, "xrt::bo::map xrtBOMap xclMapBO"},
    {CallRole::registers,
     "xrt::kernel::read_register xrt::kernel::write_register xrt::ip::read_register xrt::ip::write_register "
     "xrtKernelReadRegister xrtKernelWriteRegister xclRead xclWrite xclRegRead xclRegWrite"},
    {CallRole::setup,
     "xrt::device::device xrt::kernel::kernel xrt::hw_context xrt::xclbin xrtDeviceOpen xrtPLKernelOpen "
     "clCreate "
     "clGetPlatform clGetDevice clGetExtension xclOpen xclProbe"},
};

CallRole role_of_name(std::string_view name) {
  for (const auto& [role, prefixes] : kRolePrefixes) {
    for (const std::string_view prefix : split_text(prefixes, ' ')) {
      if (begins_with(name, prefix)) return role;
    }
  }
  return CallRole::other;
}

}  // namespace

std::vector<CallRole> roles_of_names(const Catalog& catalog) {
  std::vector<CallRole> roles = {CallRole::other};
  for (const std::string& text : catalog.texts()) roles.push_back(role_of_name(text));
  return roles;
}

}  // namespace xferprof
