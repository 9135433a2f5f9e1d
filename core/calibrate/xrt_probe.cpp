// Drives a card through XRT's C API, and times it by the host's clock, as a recording does.
#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <future>
#include <set>

#include "core/analysis/statistics.h"
#include "core/calibrate/probe.h"
#include "core/calibrate/runtime_library.h"
#include "core/common/strings.h"
#include "core/common/text.h"
#include "core/ingest/xclbin.h"

namespace xferprof {
namespace {

// The little that is needed of XRT, so that its headers are not.
struct Xrt {
  using Handle = void*;
  using Uuid = unsigned char[16];
  static constexpr int kToDevice = 0;
  static constexpr int kFromDevice = 1;
  static constexpr int kCompleted = 4;  // a run's state; the later ones are failures, but for the next
  static constexpr int kSubmitted = 7;

  RuntimeLibrary library{"libxrt_coreutil.so.2", "install XRT, and source its setup.sh"};
#define XRT_FUNCTION(name, ...) std::add_pointer_t<__VA_ARGS__> name = library.function<__VA_ARGS__>(#name)
  XRT_FUNCTION(xrtDeviceOpen, Handle(unsigned));
  XRT_FUNCTION(xrtDeviceOpenByBDF, Handle(const char*));
  XRT_FUNCTION(xrtDeviceClose, int(Handle));
  XRT_FUNCTION(xrtDeviceToXclDevice, Handle(Handle));
  XRT_FUNCTION(xrtDeviceLoadXclbinFile, int(Handle, const char*));
  XRT_FUNCTION(xrtDeviceGetXclbinUUID, int(Handle, Uuid));
  XRT_FUNCTION(xrtPLKernelOpen, Handle(Handle, const Uuid, const char*));
  XRT_FUNCTION(xrtKernelClose, int(Handle));
  XRT_FUNCTION(xrtKernelArgGroupId, int(Handle, int));
  XRT_FUNCTION(xrtBOAlloc, Handle(Handle, size_t, uint64_t, uint32_t));
  XRT_FUNCTION(xrtBOFree, int(Handle));
  XRT_FUNCTION(xrtBOSync, int(Handle, int, size_t, size_t));
  XRT_FUNCTION(xrtBOWrite, int(Handle, const void*, size_t, size_t));
  XRT_FUNCTION(xrtBORead, int(Handle, void*, size_t, size_t));
  XRT_FUNCTION(xrtRunOpen, Handle(Handle));
  XRT_FUNCTION(xrtRunClose, int(Handle));
  XRT_FUNCTION(xrtRunSetArg, int(Handle, int, ...));
  XRT_FUNCTION(xrtRunStart, int(Handle));
  XRT_FUNCTION(xrtRunState, int(Handle));
  XRT_FUNCTION(xrtRunWait, int(Handle));
#undef XRT_FUNCTION
};

using XrtObject = std::unique_ptr<void, int (*)(Xrt::Handle)>;

void check_xrt(int status, const char* function) {
  if (status != 0) fail("the calibration failed: {} returned {}", function, status);
}

ingest::XclbinMetadata read_design(const std::string& path) {
  std::error_code error;
  const uintmax_t bytes = std::filesystem::file_size(path, error);
  std::ifstream file(path, std::ios::binary);
  if (error || !file) fail("cannot read {}: {}", path, error ? error.message() : std::strerror(errno));
  if (!begins_with(head_of_file(path), "xclbin2")) fail("{} is not an xclbin", path);
  std::string image(bytes, '\0');
  file.read(image.data(), static_cast<std::streamsize>(bytes));
  ingest::XclbinMetadata design = ingest::read_xclbin(image);
  if (!design.fault.empty()) fail("cannot use {}: {}", path, design.fault);
  return design;
}

// One CU alone, so that runs queue behind each other.
std::string cu_of(const ingest::XclbinMetadata& design, const CalibrationOptions& options) {
  std::set<std::string> kernels;
  for (const auto& cu : design.cus) {
    if (cu.protocol == "ap_ctrl_none") continue;
    if (cu.kernel == options.kernel) return cu.kernel + ":{" + cu.name + "}";
    kernels.insert(cu.kernel);
  }
  std::string choices;
  for (const std::string& kernel : kernels) choices += (choices.empty() ? "" : ", ") + kernel;
  fail("{} has no kernel called '{}' that a host starts: it has {}", options.xclbin, options.kernel,
       choices.empty() ? "none" : choices);
}

class XrtProbe : public Probe {
 public:
  XrtProbe(const CalibrationOptions& options, const ingest::XclbinMetadata& design, const std::string& cu)
      : platform_(valid_utf8(design.platform)), kernel_name_(options.kernel) {
    open_device(options.device.empty() ? "0" : options.device);
    Xrt::Uuid uuid{};
    if (xrt_.xrtDeviceLoadXclbinFile(device_.get(), options.xclbin.c_str()) != 0)
      fail("the card did not load {}, which is for {}", options.xclbin, platform_);
    check_xrt(xrt_.xrtDeviceGetXclbinUUID(device_.get(), uuid), "xrtDeviceGetXclbinUUID");
    kernel_.reset(xrt_.xrtPLKernelOpen(device_.get(), uuid, cu.c_str()));
    if (kernel_ == nullptr) fail("XRT did not open the kernel {}: is another program using it?", cu);
    while (runs_.size() < kMostQueuedRuns) {
      runs_.emplace_back(xrt_.xrtRunOpen(kernel_.get()), xrt_.xrtRunClose);
      if (runs_.back() == nullptr) fail("the calibration failed: XRT did not make a run of {}", cu);
    }
    if (const auto found = design.buffers.find(options.kernel); found != design.buffers.end()) {
      for (const auto& argument : found->second) give_buffer(argument.index);
    }
  }

  Calibration identity() const override {
    Calibration calibration = {{platform_}, Api::xrt};
    if (const std::string name = shell_name(); !name.empty() && name != platform_)
      calibration.names.push_back(name);
    return calibration;
  }

  bool allocate(size_t bytes) override {
    for (Way& way : ways_) {
      way.buffer = new_buffer(bytes, bank_);
      if (way.buffer == nullptr) return false;
      way.pageable.assign(bytes, 1);
    }
    return true;
  }

  // XRT's buffers are all pinned, so the bytes of other memory are copied through one.
  TransferTimes transfer(Direction direction, HostMemory memory) override {
    const bool up = direction == Direction::h2d;
    Xrt::Handle buffer = ways_[up ? 0 : 1].buffer.get();
    std::vector<char>& data = ways_[up ? 0 : 1].pageable;
    const Ns start_ns = probe_clock_ns();
    if (memory == HostMemory::pageable && up)
      check_xrt(xrt_.xrtBOWrite(buffer, data.data(), data.size(), 0), "xrtBOWrite");
    check_xrt(xrt_.xrtBOSync(buffer, up ? Xrt::kToDevice : Xrt::kFromDevice, data.size(), 0), "xrtBOSync");
    if (memory == HostMemory::pageable && !up)
      check_xrt(xrt_.xrtBORead(buffer, data.data(), data.size(), 0), "xrtBORead");
    return {probe_clock_ns() - start_ns};
  }

  // A sync blocks, so each direction has a thread. They set off together, once the second is there.
  Ns transfer_both_ways(HostMemory memory) override {
    std::atomic<int> missing{2};
    const auto timed = [&](Direction direction) {
      for (--missing; missing > 0;) continue;
      const Ns start_ns = probe_clock_ns();
      return Interval{start_ns, start_ns + transfer(direction, memory).length_ns};
    };
    std::future<Interval> other = std::async(std::launch::async, timed, Direction::d2h);
    const Interval up = timed(Direction::h2d);
    const Interval down = other.get();
    const Ns length_ns = std::max(up.end_ns, down.end_ns) - std::min(up.start_ns, down.start_ns);
    constexpr double kTogether = 0.1;
    return ratio(std::abs(up.start_ns - down.start_ns), length_ns) < kTogether ? length_ns : kUnknown;
  }

  bool has_kernel() const override { return true; }

  Ns run(int count) override {
    const Ns start_ns = start(count);
    for (int at = 0; at < count; ++at) watch_until_done(runs_[at].get());
    const Ns length_ns = probe_clock_ns() - start_ns;
    for (int at = 0; at < count; ++at) xrt_.xrtRunWait(runs_[at].get());
    return length_ns;
  }

  Ns wake() override {
    const Ns watched_ns = run(1);
    const Ns start_ns = start(1);
    xrt_.xrtRunWait(runs_[0].get());
    return probe_clock_ns() - start_ns - watched_ns;
  }

 private:
  struct Way {
    XrtObject buffer{nullptr, nullptr};
    std::vector<char> pageable;
  };

  void open_device(const std::string& wanted) {
    const bool is_index = wanted.size() < 6 && wanted.find_first_not_of("0123456789") == std::string::npos;
    if (!is_index && wanted.find(':') == std::string::npos)
      fail("--device {}: give a card's index, as in 0, or its PCI address, as in 0000:3b:00.1", wanted);
    device_.reset(is_index ? xrt_.xrtDeviceOpen(std::stoi(wanted)) : xrt_.xrtDeviceOpenByBDF(wanted.c_str()));
    if (device_ == nullptr) fail("XRT did not open card {}: `xferprof doctor` says what is missing", wanted);
  }

  // What XRT's OpenCL calls the card. Empty where XRT no longer has its oldest API.
  std::string shell_name() const {
    struct {
      unsigned magic;
      char name[256];
      char rest[8192];
    } info{};
    const auto ask = reinterpret_cast<int (*)(Xrt::Handle, void*)>(dlsym(RTLD_DEFAULT, "xclGetDeviceInfo2"));
    if (ask == nullptr || ask(xrt_.xrtDeviceToXclDevice(device_.get()), &info) != 0) return "";
    return valid_utf8({info.name, strnlen(info.name, sizeof info.name)});
  }

  XrtObject new_buffer(size_t bytes, int bank) const {
    return {xrt_.xrtBOAlloc(device_.get(), bytes, 0, static_cast<uint32_t>(bank)), xrt_.xrtBOFree};
  }

  // A kernel may touch its buffers even with no work to do. Its scalars stay 0.
  void give_buffer(int index) {
    constexpr size_t kArgumentBytes = 1 << 20;
    const int bank = xrt_.xrtKernelArgGroupId(kernel_.get(), index);
    if (arguments_.empty()) bank_ = bank;
    Xrt::Handle buffer = arguments_.emplace_back(new_buffer(kArgumentBytes, bank)).get();
    if (buffer == nullptr) fail("the card has no room for argument {} of {}", index, kernel_name_);
    const std::vector<char> zeros(kArgumentBytes);
    check_xrt(xrt_.xrtBOWrite(buffer, zeros.data(), zeros.size(), 0), "xrtBOWrite");
    check_xrt(xrt_.xrtBOSync(buffer, Xrt::kToDevice, zeros.size(), 0), "xrtBOSync");
    for (const XrtObject& run : runs_) check_xrt(xrt_.xrtRunSetArg(run.get(), index, buffer), "xrtRunSetArg");
  }

  Ns start(int count) {
    const Ns start_ns = probe_clock_ns();
    for (int at = 0; at < count; ++at) check_xrt(xrt_.xrtRunStart(runs_[at].get()), "xrtRunStart");
    return start_ns;
  }

  // A wait would add its own waking up, and to yield the processor would add a time slice.
  void watch_until_done(Xrt::Handle run) {
    constexpr Ns kPatienceNs = 3'000'000'000;
    const Ns until_ns = probe_clock_ns() + kPatienceNs;
    for (int state = 0; (state = xrt_.xrtRunState(run)) != Xrt::kCompleted;) {
      const bool failed = state > Xrt::kCompleted && state != Xrt::kSubmitted;
      if (!failed && probe_clock_ns() < until_ns) continue;
      fail("a run of {} {} with all of its arguments 0: name a kernel that then has nothing to do",
           kernel_name_, failed ? "fails" : "does not end");
    }
  }

  const Xrt xrt_;
  std::string platform_;
  std::string kernel_name_;
  XrtObject device_{nullptr, xrt_.xrtDeviceClose};
  XrtObject kernel_{nullptr, xrt_.xrtKernelClose};
  std::vector<XrtObject> arguments_;
  std::vector<XrtObject> runs_;
  int bank_ = 0;  // that of the kernel's first buffer
  std::array<Way, 2> ways_;
};

}  // namespace

std::unique_ptr<Probe> xrt_probe(const CalibrationOptions& options) {
  if (const char* mode = getenv("XCL_EMULATION_MODE"); mode != nullptr && *mode != '\0')
    fail("XCL_EMULATION_MODE is {}, and an emulator's times are not a card's: unset it", mode);
  const ingest::XclbinMetadata design = read_design(options.xclbin);
  return std::make_unique<XrtProbe>(options, design, cu_of(design, options));
}

}  // namespace xferprof
