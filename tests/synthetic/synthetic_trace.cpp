// Writes a trace of any size in constant memory, as if a host had looped over upload, run and download.
//
//   synthetic_trace OUTPUT OPERATIONS [pipelined|serial|banks]
//
// OPERATIONS counts transfers and runs; there are a third more calls. Every time has seeded noise down to the
// nanosecond, so the trace compresses no better than a real one. `pipelined` keeps two iterations in flight
// on two CUs, `serial` one on one, and `banks` sixteen on sixteen CUs and 32 HBM banks.
#include <algorithm>
#include <iostream>
#include <random>

#include "core/analysis/finalise.h"
#include "core/common/error.h"

namespace xferprof {
namespace {

class LoopingHost {
 public:
  LoopingHost(TraceWriter& writer, size_t depth)
      : writer_(writer), catalog_(writer.catalog()), slots_(depth) {
    process_ = catalog_.processes.add({{}, text("node"), text("./host"), 4242, kUnknown, 0});
    device_ = catalog_.devices.add({{}, text("synthetic")});
    for (int64_t line = 1; line <= 4; ++line)
      catalog_.sites.add({{}, text("host.cpp"), text("main"), 40 + line});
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

  void loop(int64_t iterations) {
    const auto depth = static_cast<int64_t>(slots_.size());
    for (int64_t iteration = 0; iteration < iterations + depth; ++iteration) {
      Slot& slot = slots_[iteration % depth];
      if (slot.run != EventId::none) collect(slot);
      if (iteration < iterations) launch(slot);
    }
  }

 private:
  static constexpr int64_t kBufferBytes = 1 << 20;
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

  Call call(FunctionId function, uint32_t site, Ns length_ns, Ns not_before_ns = 0) {
    Call row{writer_.new_event_id(), process_, ThreadId{4242}, function, SiteId{site}};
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

  void sync(Direction direction, const Buffer& buffer, int64_t bytes, uint32_t site) {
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
    slot.bytes = kBufferBytes >> (random_() % 4);
    sync(Direction::h2d, slot.in, slot.bytes, 1);
    const Call asked = call(start_, 2, 3'000);
    auto run = operation<Run>(asked, asked.end_ns + noisy(slot.bytes / 8) * static_cast<Ns>(slots_.size()));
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

  void collect(Slot& slot) {
    writer_.add(Dependency{slot.run, call(wait_, 3, 1'500, slot.run_end_ns).id, DependencyKind::wait});
    sync(Direction::d2h, slot.out, slot.bytes, 4);
    slot.run = EventId::none;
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
  Ns now_ns_ = 0;
};

void synthesise(const std::vector<std::string>& words) {
  const std::map<std::string, size_t> depths = {{"serial", 1}, {"pipelined", 2}, {"banks", 16}};
  const auto depth = depths.find(words.size() == 3 ? words[2] : "pipelined");
  if (words.size() < 2 || words.size() > 3 || depth == depths.end()) {
    fail("usage: synthetic_trace OUTPUT OPERATIONS [pipelined|serial|banks]");
  }
  TraceWriter writer(OutputFile(words[0], Overwrite::yes), "captured");
  LoopingHost(writer, depth->second).loop((std::stoll(words[1]) + 2) / 3);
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
