// Writes small traces for tests, one line for each thing that the host did.
#pragma once

#include <deque>

#include "core/analysis/finalise.h"
#include "tests/unit/scratch_folder.h"

namespace xferprof {

constexpr Ns operator""_us(unsigned long long count) { return static_cast<Ns>(count) * 1'000; }
constexpr Ns operator""_ms(unsigned long long count) { return static_cast<Ns>(count) * 1'000'000; }

// Starts with one process, one thread and one device. Ids follow the order of the lines, so write them in the
// order in which the host asked. A returned row may be changed until finish().
//
//   TraceBuilder host;
//   const CuId cu = host.cu("vadd");
//   const BufferId in = host.buffer(4096);
//   host.at_line(12).upload(in, 0, 1_ms);
//   host.wait(host.run(cu, 1_ms, 3_ms, {in}), 1_ms, 3_ms);
//   const TraceReader trace = host.finish();
class TraceBuilder {
 public:
  explicit TraceBuilder(std::string_view origin = "captured")
      : writer_(OutputFile(path(), Overwrite::no), origin) {
    process(kUnknown);
    device("card");
  }

  std::string path() const { return folder_ / "trace.db"; }
  Catalog& catalog() { return writer_.catalog(); }
  TextId text(std::string_view words) { return catalog().intern(words); }
  Device& current_device() { return catalog().devices[device_]; }

  // Each of these holds for the lines that follow.
  ProcessId process(int64_t rank) {
    const int64_t pid = 100 + static_cast<int64_t>(catalog().processes.size());
    return process_ = catalog().processes.add({{}, text("node"), text("./host"), pid, rank, 0});
  }
  DeviceId device(std::string_view name) { return device_ = catalog().devices.add({{}, text(name)}); }
  QueueId queue(bool in_order) { return queue_ = catalog().queues.add({{}, device_, in_order}); }
  TraceBuilder& on(ProcessId id) { return set(process_, id); }
  TraceBuilder& on(DeviceId id) { return set(device_, id); }
  TraceBuilder& on(QueueId id) { return set(queue_, id); }
  TraceBuilder& on_thread(uint32_t thread) { return set(thread_, ThreadId{thread}); }
  TraceBuilder& through(Api api) { return set(api_, api); }
  TraceBuilder& at_line(int64_t line) {
    SiteId& site = sites_[line];
    if (site == SiteId::none) site = catalog().sites.add({{}, text("host.cpp"), text("main"), line});
    return set(site_, site);
  }

  // The CUs of a kernel are named KERNEL_1, KERNEL_2, ...
  CuId cu(const std::string& kernel, std::string_view protocol = "ap_ctrl_hs") {
    const std::string name = kernel + "_" + std::to_string(cus_of(text(kernel)).size() + 1);
    return catalog().compute_units.add({{}, device_, {}, text(kernel), text(name), text(protocol)});
  }

  BufferId buffer(int64_t bytes, std::string_view name = "", std::string_view bank = "DDR[0]") {
    Buffer& row = buffers_.emplace_back();
    row.id = writer_.new_buffer_id();
    row.device = device_;
    row.name = text(name);
    row.bank = text(bank);
    row.memory_kind = MemoryKind::device;
    row.bytes = bytes;
    return row.id;
  }
  Buffer& operator[](BufferId id) { return buffers_.at(number(id) - 1); }

  // Without a name, a call is named after its role.
  Call& call(CallRole role, Ns start_ns, Ns end_ns, std::string_view name = "") {
    const FunctionId function = catalog().intern_function(name.empty() ? name_of(role) : name, api_, role);
    const Status status = known(end_ns) ? Status::ok : Status::unfinished;
    return calls_.emplace_back(
        Call{writer_.new_event_id(), process_, thread_, function, site_, {}, {}, status, start_ns, end_ns});
  }

  // A blocking transfer of the whole buffer, with its call. An unknown end leaves it unfinished.
  Transfer& upload(BufferId buffer, Ns start_ns, Ns end_ns) {
    return transfer(call(CallRole::transfer, start_ns, end_ns), Direction::h2d, buffer, start_ns, end_ns);
  }
  Transfer& download(BufferId buffer, Ns start_ns, Ns end_ns) {
    return transfer(call(CallRole::transfer, start_ns, end_ns), Direction::d2h, buffer, start_ns, end_ns);
  }
  // A transfer that `asked` asked for.
  Transfer& transfer(const Call& asked, Direction direction, BufferId buffer, Ns start_ns, Ns end_ns) {
    Transfer& row = describe(transfers_.emplace_back(), asked, start_ns, end_ns);
    row.direction = direction;
    row.buffer = buffer;
    row.bank = (*this)[buffer].bank;
    row.bytes = (*this)[buffer].bytes;
    row.offset_bytes = 0;
    return row;
  }

  // A run whose start call takes no time. It was allowed on every CU that its kernel has so far.
  Run& run(CuId cu, Ns start_ns, Ns end_ns, const std::vector<BufferId>& reads = {},
           const std::vector<BufferId>& writes = {}) {
    return run(call(CallRole::start, start_ns, start_ns), cu, start_ns, end_ns, reads, writes);
  }
  // A run that `asked` asked for, perhaps long before it started.
  Run& run(const Call& asked, CuId cu, Ns start_ns, Ns end_ns, const std::vector<BufferId>& reads = {},
           const std::vector<BufferId>& writes = {}) {
    Run& row = describe(runs_.emplace_back(), asked, start_ns, end_ns);
    row.start_timing = Timing::inferred;
    row.cu = cu;
    row.cu_source = CuSource::exact;
    row.kernel = catalog().compute_units[cu].kernel;
    row.allowed_cus = catalog().intern_cu_set(cus_of(row.kernel));
    int64_t index = 0;
    for (const BufferId buffer : reads) pass(row, index++, buffer, Access::read);
    for (const BufferId buffer : writes) pass(row, index++, buffer, Access::write);
    return row;
  }

  Call& wait(const Operation& operation, Ns start_ns, Ns end_ns) {
    Call& row = call(CallRole::wait, start_ns, end_ns);
    depend(operation.id, row.id, DependencyKind::wait);
    return row;
  }
  void depend(EventId before, EventId after, DependencyKind kind) {
    writer_.add(Dependency{before, after, kind});
  }
  void range(std::string_view name, Ns start_ns, Ns end_ns) {
    writer_.add(Range{writer_.new_range_id(), {}, process_, thread_, text(name), start_ns, end_ns});
  }

  void state(HostState state, Ns start_ns, Ns end_ns) {
    writer_.add(StateSpan{process_, thread_, state, start_ns, end_ns});
  }
  // The outermost function comes first. The calls are made by `main`.
  void sample(const std::vector<std::string>& functions, Ns time_ns, Ns weight_ns) {
    SiteId stack{};
    for (const std::string& name : functions)
      stack = catalog().intern_site({{}, text("host.cpp"), text(name), 1, stack, true});
    writer_.add(StackSample{process_, thread_, stack, weight_ns, time_ns});
  }

  // Finalises the trace and opens it. The recording lasts at least `duration_ns`.
  TraceReader finish(Ns duration_ns = 0) {
    for (const Buffer& row : buffers_) writer_.add(row);
    for (const Call& row : calls_) writer_.add(row);
    for (const Transfer& row : transfers_) writer_.add(row);
    for (const Run& row : runs_) writer_.add(row);
    writer_.extend_to(duration_ns);
    finalise(writer_);
    writer_.commit();
    return TraceReader(path());
  }

 private:
  template <class Value>
  TraceBuilder& set(Value& field, Value value) {
    field = value;
    return *this;
  }

  std::vector<CuId> cus_of(TextId kernel) {
    std::vector<CuId> cus;
    for (const ComputeUnit& unit : catalog().compute_units) {
      if (unit.device == device_ && unit.kernel == kernel) cus.push_back(unit.id);
    }
    return cus;
  }

  template <class Row>
  Row& describe(Row& row, const Call& asked, Ns start_ns, Ns end_ns) {
    row.id = writer_.new_event_id();
    row.process = asked.process;
    row.thread = asked.thread;
    row.device = device_;
    row.call = asked.id;
    row.queue = queue_;
    row.api = api_;
    row.queued_ns = row.submit_ns = asked.start_ns;
    row.start_ns = start_ns;
    row.end_ns = end_ns;
    row.end_error_ns = known(end_ns) ? 0 : kUnknown;
    row.start_timing = Timing::host;
    row.end_timing = known(end_ns) ? Timing::host : Timing::unknown;
    row.status = known(end_ns) ? Status::ok : Status::unfinished;
    return row;
  }

  void pass(const Run& row, int64_t index, BufferId buffer, Access access) {
    ParameterId& parameter = parameters_[{index, access}];
    if (parameter == ParameterId::none) {
      const TextId name = text("arg" + std::to_string(index));
      parameter = catalog().parameters.add({{}, name, index, access, AccessSource::declared});
    }
    writer_.add(RunArg{row.id, parameter, buffer, 0, (*this)[buffer].bytes});
  }

  ScratchFolder folder_;
  TraceWriter writer_;
  ProcessId process_{};
  ThreadId thread_{1};
  DeviceId device_{};
  QueueId queue_{};
  SiteId site_{};
  Api api_ = Api::xrt;
  std::map<int64_t, SiteId> sites_;
  std::map<std::pair<int64_t, Access>, ParameterId> parameters_;
  std::deque<Buffer> buffers_;
  std::deque<Call> calls_;
  std::deque<Transfer> transfers_;
  std::deque<Run> runs_;
};

}  // namespace xferprof
