#include "core/doctor/doctor.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "core/common/error.h"
#include "core/common/strings.h"
#include "core/common/units.h"
#include "core/doctor/probes.h"
#include "core/journal/clock.h"
#include "core/recording/installation.h"

namespace xferprof {
namespace {

std::string setting(const char* name, const char* otherwise = "") {
  const char* value = getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

std::string whole_file(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

std::string first_line_of(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

std::vector<std::filesystem::path> folder_entries(const std::string& folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored))
    paths.push_back(entry.path());
  std::sort(paths.begin(), paths.end());
  return paths;
}

bool is_missing(const LoadedLibrary& library, const std::string& name) {
  return begins_with(library.fault, name + ": cannot open");
}

Checkup check_capture_library() {
  const LoadedLibrary library = try_loading(installed_capture_library());
  if (library.path.empty()) {
    return {"Capture", Health::problem, library.fault, "nothing can be recorded",
            "install again, and keep bin/ and lib/ side by side"};
  }
  return {"Capture", Health::ok, library.path,
          "it is loaded into any dynamically linked program that is not setuid"};
}

Checkup check_xrt(const LoadedLibrary& xrt) {
  constexpr int kOldestMinor = 13;
  constexpr int kNewestMinor = 25;
  if (is_missing(xrt, "libxrt_coreutil.so.2")) {
    const std::string script = setting("XILINX_XRT", "/opt/xilinx/xrt") + "/setup.sh";
    const bool installed = access(script.c_str(), R_OK) == 0;
    return {"XRT", installed ? Health::warning : Health::absent, "not on the library path",
            "only a host that brings its own XRT can use it", installed ? "source " + script : ""};
  }
  if (xrt.path.empty())
    return {"XRT", Health::problem, xrt.fault, "XRT hosts will not start", "repair XRT's installation"};
  const size_t suffix = xrt.path.rfind(".so.2.");
  const std::string version =
      suffix == std::string::npos ? "an unknown version" : xrt.path.substr(suffix + 4);
  const auto minor = suffix == std::string::npos ? 0 : std::strtol(version.c_str() + 2, nullptr, 10);
  const std::string found = version + ", " + xrt.path;
  if (minor >= kOldestMinor && minor <= kNewestMinor) {
    return {"XRT", Health::ok, found, "buffers, syncs and runs are captured, from C++, C and Python"};
  }
  return {"XRT", Health::warning, found,
          fmt::format("the hooks are made for 2.{} to 2.{}; calls that differ here are missed", kOldestMinor,
                      kNewestMinor),
          "check the report's counts against your program, or use `xferprof import` on XRT's own trace"};
}

// XRT looks for it under XILINX_XRT; Debian's later builds look beside themselves.
Checkup check_shim(const LoadedLibrary& xrt, const std::string& mode) {
  const std::string name = mode == "hw_emu"   ? "libxrt_hwemu.so.2"
                           : mode == "sw_emu" ? "libxrt_swemu.so.2"
                           : mode == "noop"   ? "libxrt_noop.so.2"
                                              : "libxrt_core.so.2";
  const std::string prefix = setting("XILINX_XRT");
  std::string path = prefix + "/lib/" + name;
  if (prefix.empty()) path = std::filesystem::path(xrt.path).parent_path() / name;
  if (access(path.c_str(), R_OK) != 0) {
    return {"XRT shim", Health::warning, path + " is missing", "XRT may find no device",
            "source XRT's setup.sh, which sets XILINX_XRT"};
  }
  std::string cards;
  for (const char* driver : {"pci/drivers/xocl", "pci/drivers/amdxdna", "platform/drivers/zocl-drm"}) {
    for (const auto& entry : folder_entries(std::string("/sys/bus/") + driver)) {
      if (access((entry / "driver").c_str(), F_OK) == 0) cards += " " + entry.filename().string();
    }
  }
  if (!mode.empty()) return {"XRT shim", Health::ok, path, "no card is needed in this mode"};
  if (cards.empty()) {
    return {"XRT shim", Health::warning, path + "; no card is bound to xocl, zocl or amdxdna",
            "hosts that need a card will fail to open one", "see `xbutil examine` or `xrt-smi examine`"};
  }
  return {"XRT shim", Health::ok, path + "; cards:" + cards, "each card is one device in the trace"};
}

Checkup check_emulation(const std::string& mode) {
  if (mode.empty()) return {"Emulation", Health::ok, "off", "times are the hardware's"};
  const std::string found = "XCL_EMULATION_MODE=" + mode;
  if (mode == "hw_emu") {
    return {"Emulation", Health::ok, found,
            "bytes, order and simulated CU times are captured, and projected onto hardware",
            "for exact CU times, set debug_mode=batch under [Emulation] in xrt.ini"};
  }
  if (mode == "sw_emu" || mode == "noop") {
    return {"Emulation", Health::warning, found,
            "bytes and order are captured; times say nothing about hardware",
            "use hw_emu or a card to judge overlap"};
  }
  return {"Emulation", Health::warning, found, "XRT knows no such mode",
          "unset it, or set it to hw_emu or sw_emu"};
}

Checkup check_opencl() {
  const LoadedLibrary loader = try_loading("libOpenCL.so.1");
  if (loader.path.empty()) {
    return {"OpenCL", is_missing(loader, "libOpenCL.so.1") ? Health::absent : Health::warning,
            is_missing(loader, "libOpenCL.so.1") ? "no loader" : loader.fault,
            "hosts linked straight to libxilinxopencl are still captured"};
  }
  const std::string vendors = setting("OCL_ICD_VENDORS", "/etc/OpenCL/vendors");
  std::vector<std::filesystem::path> files = folder_entries(vendors);
  if (files.empty()) files = {vendors};
  std::string drivers;
  for (const auto& file : files) {
    if (file.extension() == ".icd" && access(file.c_str(), R_OK) == 0) drivers += " " + file.stem().string();
  }
  const bool layers = contains_text(whole_file(loader.path), "OPENCL_LAYERS");
  const std::string found = fmt::format("{}, {} layers; drivers:{}", loader.path, layers ? "with" : "without",
                                        drivers.empty() ? " none" : drivers);
  if (drivers.empty()) {
    return {"OpenCL", Health::warning, found, "hosts linked with -lOpenCL will find no platform",
            "put the driver's .icd file, such as xilinx.icd, into " + vendors};
  }
  return {"OpenCL", Health::ok, found,
          layers ? "commands are captured by a layer" : "commands are captured by direct hooks"};
}

// Importing PYNQ would probe the board, so only its files are read.
Checkup check_pynq() {
  const std::string answer = ask_python(R"python(
import importlib.util, re, sys
spec = importlib.util.find_spec("pynq")
text = open(spec.origin, errors="replace").read() if spec and spec.origin else None
found = re.search(r"__version__\s*=\s*.([\w.]+)", text or "")
print("none" if text is None else found.group(1) if found else "?", sys.executable, end=""))python");
  const std::string version = answer.substr(0, answer.find(' '));
  const std::string python = answer.substr(answer.find(' ') + 1);
  if (answer.empty()) return {"PYNQ", Health::absent, "no python3", "C and C++ hosts need none"};
  if (version == "none") {
    const bool on_board = access("/usr/local/share/pynq-venv", F_OK) == 0;
    return {"PYNQ", on_board ? Health::warning : Health::absent, "not installed for " + python,
            "pyxrt and PyOpenCL hosts are captured without it",
            on_board ? "source /etc/profile.d/pynq_venv.sh" : ""};
  }
  const std::string found = version + ", for " + python;
  if (begins_with(version, "2.7") || begins_with(version, "3.")) {
    return {"PYNQ", Health::ok, found, "syncs, kernel starts, register access and DMA are captured"};
  }
  return {"PYNQ", Health::warning, found,
          "the hooks are made for 2.7 to 3.1; register access and DMA may be missed",
          "check the report's counts against your program"};
}

Checkup check_clock() {
  constexpr int kReads = 1000;
  constexpr int64_t kSlowNs = 300;
  int64_t fastest_ns = INT64_MAX;
  for (int attempt = 0; attempt < 5; ++attempt) {
    const int64_t start_ns = journal::now_ns();
    int64_t end_ns = start_ns;
    for (int i = 0; i < kReads; ++i) end_ns = journal::now_ns();
    fastest_ns = std::min(fastest_ns, (end_ns - start_ns) / kReads);
  }
  timespec step{};
  clock_getres(CLOCK_MONOTONIC, &step);
  const std::string source =
      first_line_of("/sys/devices/system/clocksource/clocksource0/current_clocksource");
  const std::string found = fmt::format("CLOCK_MONOTONIC{}{}; a reading takes {}",
                                        source.empty() ? "" : " from ", source, format_duration(fastest_ns));
  if (step.tv_nsec > 1000) {
    return {"Clock", Health::warning, found, "times are rounded to " + format_duration(step.tv_nsec),
            "use a kernel with CONFIG_HIGH_RES_TIMERS"};
  }
  if (fastest_ns > kSlowNs) {
    return {"Clock", Health::warning, found, "each captured call costs two such readings",
            "nothing, unless the host makes 100,000 calls a second: then choose a faster clocksource"};
  }
  return {"Clock", Health::ok, found, "each captured call costs two such readings"};
}

Checkup check_folder(const std::string& folder) {
  constexpr double kLittleBytes = 200e6;
  constexpr uint32_t kLustre = 0x0bd00bd0, kGpfs = 0x47504653, kCifs = 0xff534d42, kSmb2 = 0xfe534d42,
                     kFuse = 0x65735546;
  std::string probe = folder + "/.xferprof-doctor-XXXXXX";
  const int file = mkostemp(probe.data(), O_CLOEXEC);
  if (file < 0) {
    return {"File system", Health::problem,
            fmt::format("cannot write in {}: {}", folder, std::strerror(errno)),
            "a trace cannot be made here", "give `xferprof run` another place, with -o"};
  }
  void* mapping = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  const bool maps = mapping != MAP_FAILED;
  if (maps) munmap(mapping, 1);
  struct statfs system {};
  fstatfs(file, &system);
  close(file);
  unlink(probe.c_str());

  const auto type = static_cast<uint32_t>(system.f_type);
  const bool remote = type == NFS_SUPER_MAGIC || type == kLustre || type == kGpfs || type == kCifs ||
                      type == kSmb2 || type == kFuse;
  const double free_bytes = static_cast<double>(system.f_bavail) * static_cast<double>(system.f_bsize);
  const std::string found = fmt::format("{} is {}, with {} free", folder,
                                        remote ? "on a network or FUSE" : "local", format_bytes(free_bytes));
  const char* elsewhere = "record to a local disk with -o, and copy the trace afterwards";
  if (!maps)
    return {"File system", Health::warning, found + ", and cannot map files",
            "the journal goes to the temporary folder", elsewhere};
  if (free_bytes < kLittleBytes) {
    return {"File system", Health::warning, found, "a recording stops when the disk is full, and says so",
            "free some space, or use -o"};
  }
  if (remote)
    return {"File system", Health::warning, found, "writing the journal may stall the host", elsewhere};
  return {"File system", Health::ok, found, "the journal beside the trace outlives a crash of the host"};
}

}  // namespace

std::vector<Checkup> examine_machine(const std::string& folder) {
  const LoadedLibrary xrt = try_loading("libxrt_coreutil.so.2");
  const std::string mode = setting("XCL_EMULATION_MODE");
  std::vector<Checkup> checkups = {check_capture_library(), check_xrt(xrt)};
  if (!xrt.path.empty()) checkups.push_back(check_shim(xrt, mode));
  checkups.insert(checkups.end(),
                  {check_emulation(mode), check_opencl(), check_pynq(), check_clock(), check_folder(folder)});
  return checkups;
}

}  // namespace xferprof
