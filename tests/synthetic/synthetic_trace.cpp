// Writes a trace of any size in constant memory, as if a host had looped over upload, run and download.
//
//   synthetic_trace OUTPUT OPERATIONS [pipelined|serial|banks|phases]
//
// OPERATIONS counts transfers and runs; there are a third more calls. Every time has seeded noise down to the
// nanosecond, so the trace compresses no better than a real one. `pipelined` keeps two iterations in flight
// on two CUs, `serial` one on one, and `banks` sixteen on sixteen CUs and 32 HBM banks. `phases` has ten
// different loops, one after another, each with a tenth of the operations and with lines of its own.
#include <algorithm>
#include <iostream>
#include <random>

#include "core/analysis/finalise.h"
#include "core/common/error.h"

namespace xferprof {
namespace {

constexpr int64_t kBufferBytes = 1 << 20;

// What each iteration of one loop does.
struct Phase {
  int64_t depth = 1;  // how many are in flight
  int64_t uploads = 1;
  int64_t runs = 1;
  int64_t downloads = 1;
  int64_t most_bytes = kBufferBytes;
  Ns run_ns = 0;  // on top of what grows with the bytes
  Ns host_ns = 0;
};

const std::map<std::string, std::vector<Phase>> kShapes = {
    {"serial", {{1}}},
    {"pipelined", {{2}}},
    {"banks", {{16}}},
    {"phases",
     {{1, 1, 0, 0, 4096},                          // weights, in small pieces
      {1},                                         // a serial loop
      {2},                                         // the same, pipelined
      {1, 0, 1, 0, 64, 15'000},                    // launches alone
      {4, 1, 1, 1, kBufferBytes, 900'000},         // long runs on four CUs
      {1, 1, 1, 1, 65'536, 0, 400'000},            // mostly the host's work
      {2, 6, 1, 1, 16'384},                        // uploads in rows
      {1, 1, 3, 1, kBufferBytes / 4, 50'000},      // several runs for each upload
      {3, 0, 1, 1, kBufferBytes, 20'000, 30'000},  // results made on the card
      {1, 0, 0, 1}}}};                             // readback

class LoopingHost {
 public:
  LoopingHost(TraceWriter& writer, size_t depth)
      : writer_(writer), catalog_(writer.catalog()), slots_(depth) {
    process_ = catalog_.processes.add({{}, text("node"), text("./host"), 4242, kUnknown, 0});
    device_ = catalog_.devices.add({{}, text("synthetic")});
    input_ = catalog_.parameters.add({{}, text("in"), 0, Access::read, AccessSource::declared});
    output_ = catalog_.parameters.add({{}, text("out"), 1, Access::write, AccessSource::declared});
    std::vector<CuId> cus;
    for (Slot& slot : slots_) {
      const size_t index = cus.size();
      const TextId name = text(fmt::format("scale_{}", index + 1));
      slot.cu = catalog_.compute_units.add({{}, device_, {}, kernel_, name, text("ap_ctrl_hs")});
      cus.push_back(slot.cu);
      slot.in = allocate(fmt::format("in{}", index), 2 * index);
      slot.out = allocate(fmt::format("out{}", index), 2 * index + 1);
    }
    cus_ = catalog_.intern_cu_set(cus);
  }

  void loop(const Phase& phase, int64_t operations) {
    phase_ = phase;
    for (SiteId* site : {&upload_site_, &start_site_, &wait_site_, &download_site_})
      *site = catalog_.sites.add(
          {{}, text("host.cpp"), text("main"), 41 + static_cast<int64_t>(catalog_.sites.size())});
    const int64_t each = phase.uploads + phase.runs + phase.downloads;
    const int64_t iterations = (operations + each - 1) / each;
    for (int64_t iteration = 0; iteration < iterations + phase.depth; ++iteration) {
      Slot& slot = slots_[iteration % phase.depth];
      if (iteration >= phase.depth) collect(slot);
      if (iteration < iterations) launch(slot);
    }
  }

 private:
  struct Slot {
    CuId cu{};
    Buffer in;
    Buffer out;
    EventId run{};
    Ns run_end_ns = 0;
    int64_t bytes = 0;
  };

  TextId text(std::string_view words) { return catalog_.intern(words); }
  Ns noisy(Ns ns) { return ns + static_cast<Ns>(random_() % (ns / 8 + 1)); }

  Buffer allocate(const std::string& name, size_t bank) {
    Buffer buffer{writer_.new_buffer_id(), device_, text(name)};
    buffer.bank = text(slots_.size() > 2 ? fmt::format("HBM[{}]", bank) : fmt::format("DDR[{}]", bank % 2));
    buffer.memory_kind = MemoryKind::device;
    buffer.bytes = kBufferBytes;
    buffer.alloc_ns = now_ns_ += noisy(20'000);
    writer_.add(buffer);
    return buffer;
  }

  Call call(FunctionId function, SiteId site, Ns length_ns, Ns not_before_ns = 0) {
    Call row{writer_.new_event_id(), process_, ThreadId{4242}, function, site};
    row.start_ns = now_ns_ + noisy(1'000);
    row.end_ns = now_ns_ = std::max(row.start_ns, not_before_ns) + noisy(length_ns);
    writer_.add(row);
    return row;
  }

  template <class Row>
  Row operation(const Call& asked, Ns end_ns) {
    Row row;
    static_cast<Operation&>(row) = {writer_.new_event_id(), process_, asked.thread, device_, asked.id};
    row.queued_ns = row.submit_ns = row.start_ns = asked.start_ns;
    row.end_ns = end_ns;
    row.end_error_ns = 0;
    row.api = Api::xrt;
    row.start_timing = row.end_timing = Timing::host;
    return row;
  }

  void sync(Direction direction, const Buffer& buffer, int64_t bytes, SiteId site) {
    const Call asked = call(sync_, site, 12'000 + bytes / 11);
    auto row = operation<Transfer>(asked, asked.end_ns);
    row.direction = direction;
    row.buffer = buffer.id;
    row.bank = buffer.bank;
    row.bytes = bytes;
    row.offset_bytes = 0;
    writer_.add(row);
  }

  void launch(Slot& slot) {
    slot.bytes = phase_.most_bytes >> (random_() % 4);
    for (int64_t i = 0; i < phase_.uploads; ++i) sync(Direction::h2d, slot.in, slot.bytes, upload_site_);
    for (int64_t i = 0; i < phase_.runs; ++i) {
      wait(slot);
      start(slot);
    }
  }

  void start(Slot& slot) {
    const Call asked = call(start_, start_site_, 3'000);
    auto run = operation<Run>(asked, asked.end_ns + phase_.run_ns + noisy(slot.bytes / 8) * phase_.depth);
    run.start_timing = Timing::inferred;
    run.end_error_ns = noisy(200);
    run.kernel = kernel_;
    run.cu = slot.cu;
    run.cu_source = CuSource::exact;
    run.allowed_cus = cus_;
    writer_.add(run);
    writer_.add(RunArg{run.id, input_, slot.in.id, 0, slot.bytes});
    writer_.add(RunArg{run.id, output_, slot.out.id, 0, slot.bytes});
    slot.run = run.id;
    slot.run_end_ns = run.end_ns;
  }

  void wait(Slot& slot) {
    if (slot.run == EventId::none) return;
    writer_.add(
        Dependency{slot.run, call(wait_, wait_site_, 1'500, slot.run_end_ns).id, DependencyKind::wait});
    slot.run = EventId::none;
  }

  void collect(Slot& slot) {
    wait(slot);
    for (int64_t i = 0; i < phase_.downloads; ++i) sync(Direction::d2h, slot.out, slot.bytes, download_site_);
    if (phase_.host_ns != 0) now_ns_ += noisy(phase_.host_ns);
  }

  TraceWriter& writer_;
  Catalog& catalog_;
  std::vector<Slot> slots_;
  std::mt19937_64 random_{1};
  const TextId kernel_ = text("scale");
  const FunctionId sync_ = catalog_.intern_function("xrt::bo::sync", Api::xrt, CallRole::transfer);
  const FunctionId start_ = catalog_.intern_function("xrt::run::start", Api::xrt, CallRole::start);
  const FunctionId wait_ = catalog_.intern_function("xrt::run::wait", Api::xrt, CallRole::wait);
  ProcessId process_{};
  DeviceId device_{};
  CuSetId cus_{};
  ParameterId input_{};
  ParameterId output_{};
  Phase phase_;
  SiteId upload_site_{}, start_site_{}, wait_site_{}, download_site_{};
  Ns now_ns_ = 0;
};

void synthesise(const std::vector<std::string>& words) {
  const auto shape = kShapes.find(words.size() == 3 ? words[2] : "pipelined");
  if (words.size() < 2 || words.size() > 3 || shape == kShapes.end()) {
    fail("usage: synthetic_trace OUTPUT OPERATIONS [pipelined|serial|banks|phases]");
  }
  const std::vector<Phase>& phases = shape->second;
  int64_t depth = 0;
  for (const Phase& phase : phases) depth = std::max(depth, phase.depth);
  TraceWriter writer(OutputFile(words[0], Overwrite::yes), "captured");
  LoopingHost host(writer, depth);
  for (const Phase& phase : phases)
    host.loop(phase, std::stoll(words[1]) / static_cast<int64_t>(phases.size()));
  finalise(writer);
  writer.commit();
}

}  // namespace
}  // namespace xferprof

int main(int argc, char** argv) {
  try {
    xferprof::synthesise({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 2;
  }
}
