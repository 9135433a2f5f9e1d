// Nothing that only the card knows goes into it: a transfer lasts as long as its call, and a run's CU and
// times are what ingest infers from the looks at it.
#include "tests/oracle/simulated_trace.h"

#include <fmt/core.h>

#include "core/analysis/finalise.h"
#include "core/ingest/cu_schedule.h"
#include "core/ingest/wake_ups.h"
#include "tests/oracle/seen_ends.h"

namespace oracle {
namespace {

using namespace xferprof;

class Recorder {
 public:
  Recorder(const Script& script, const Outcome& outcome, TraceWriter& writer)
      : script_(script),
        looks_(outcome),
        writer_(writer),
        catalog_(writer.catalog()),
        objects_(script.objects) {
    process_ = catalog_.processes.add({{}, text("node"), text("./host"), kPid, kUnknown, 0});
    for (size_t kernel = 0; kernel < script.kernels.size(); ++kernel) {
      parameters_.push_back(
          {catalog_.parameters.add({{}, text("in1"), 0, Access::read, AccessSource::inferred}),
           catalog_.parameters.add({{}, text("in2"), 1, Access::read, AccessSource::inferred}),
           catalog_.parameters.add({{}, text("out"), 2, Access::write, AccessSource::inferred})});
    }
  }

  void record_all(const Outcome& outcome) {
    for (const Happening& call : outcome.calls) {
      end_runs_seen_by(call.call.start_ns);
      record(call);
    }
    end_runs_seen_by(outcome.end_ns);
    writer_.extend_to(outcome.end_ns);
  }

 private:
  static constexpr uint32_t kPid = 4242;
  static constexpr int64_t kCompleted = 4;  // what xrt::run::wait returns
  struct Object {
    Buffer buffer;
    DeviceId device{};
    size_t kernel = 0;
    ingest::CuChoice choice;
    EventId last_run{};
  };
  struct OpenRun {
    ingest::ScheduledRun run;
    Sighting sighting;
  };

  TextId text(std::string_view words) { return catalog_.intern(words); }

  // As in host.cpp: set-up has a line for each verb, and so has a wrapper, whatever called it.
  SiteId site_of(const Step& step) {
    const bool placed = step.verb >= Verb::upload && !script_.wrappers;
    const Verb verb = step.verb == Verb::download ? Verb::upload : step.verb;
    const int64_t line = 1 + (placed ? static_cast<int64_t>(step.place) : static_cast<int64_t>(verb));
    const auto [site, is_new] = sites_.try_emplace({placed, line});
    if (is_new)
      site->second =
          catalog_.sites.add({{}, text(placed ? "places.inc" : "host.cpp"), text("execute"), line});
    return site->second;
  }

  Call call_row(const Happening& call, const char* name, CallRole role) {
    Call row{writer_.new_event_id(), process_, static_cast<ThreadId>(kPid + call.thread),
             catalog_.intern_function(name, Api::xrt, role), site_of(*call.step)};
    row.start_ns = call.call.start_ns;
    row.end_ns = call.call.end_ns;
    return row;
  }

  Operation asked_by(const Call& call, DeviceId device) {
    writer_.add(call);
    Operation operation{writer_.new_event_id(), process_, call.thread, device, call.id};
    operation.queued_ns = operation.submit_ns = call.start_ns;
    operation.api = Api::xrt;
    return operation;
  }

  void open(const Happening& call) {
    constexpr int kOpensInALoad = 8;
    const Ns opened_ns = call.call.start_ns + (call.call.end_ns - call.call.start_ns) / kOpensInALoad;
    Call opening = call_row(call, "xrt::device", CallRole::setup);
    Call loading = call_row(call, "xrt::device::load_xclbin", CallRole::load);
    opening.end_ns = loading.start_ns = opened_ns;
    writer_.add(opening);
    writer_.add(loading);
    const DeviceId device = catalog_.devices.add(
        {{}, text("xilinx_software_card_1_0"), text("node"), {}, static_cast<int64_t>(call.step->device)});
    const TextId uuid = text("00000000-0000-0000-0000-000000000001");
    catalog_.xclbin_loads.push_back({device, uuid, text("design.xclbin"), opened_ns, loading.end_ns});
    devices_[call.step->device] = device;
    for (size_t kernel = 0; kernel < script_.kernels.size(); ++kernel) {
      const std::string& name = script_.kernels[kernel].name;
      for (size_t cu = 1; cu <= script_.kernels[kernel].cus; ++cu) {
        ingest::CuState& state = cus_[{device, kernel, cu}];
        state.kernel = text(name);
        state.id = catalog_.compute_units.add(
            {{}, device, uuid, state.kernel, text(fmt::format("{}_{}", name, cu)), text("ap_ctrl_hs")});
      }
    }
  }

  void open_kernel(const Happening& call, Object& kernel) {
    const Step& step = *call.step;
    writer_.add(call_row(call, "xrt::kernel", CallRole::setup));
    kernel.device = devices_.at(step.device);
    kernel.kernel = step.kernel;
    std::vector<CuId> ids;
    for (size_t cu = 1; cu <= script_.kernels[step.kernel].cus; ++cu)
      if (step.cu == 0 || step.cu == cu)
        ids.push_back(kernel.choice.cus.emplace_back(&cus_.at({kernel.device, step.kernel, cu}))->id);
    kernel.choice.set = catalog_.intern_cu_set(ids);
  }

  Call buffer_call(const Happening& call, const Buffer& buffer, const char* name, CallRole role) {
    Call row = call_row(call, name, role);
    row.buffer = buffer.id;
    row.bytes = buffer.bytes;
    writer_.add(row);
    return row;
  }

  void allocate(const Happening& call, Buffer& buffer) {
    buffer = {writer_.new_buffer_id(), devices_.at(call.step->device), {}, text("DDR[0]")};
    buffer.memory_kind = MemoryKind::device;
    buffer.bytes = call.step->amount;
    buffer.alloc_ns = call.call.end_ns;
    buffer.call = buffer_call(call, buffer, "xrt::bo", CallRole::alloc).id;
  }

  void sync(const Happening& call, const Buffer& buffer) {
    Transfer row{asked_by(call_row(call, "xrt::bo::sync", CallRole::transfer), buffer.device)};
    row.start_ns = call.call.start_ns;
    row.end_ns = call.call.end_ns;
    row.end_error_ns = 0;
    row.start_timing = row.end_timing = Timing::host;
    row.direction = call.step->verb == Verb::upload ? Direction::h2d : Direction::d2h;
    row.buffer = buffer.id;
    row.bank = buffer.bank;
    row.bytes = call.step->amount;
    row.offset_bytes = call.step->offset_bytes;
    writer_.add(row);
  }

  void start(const Happening& call, Object& run) {
    const Step& binding = *bindings_.at(call.step->object);
    const Object& kernel = objects_[binding.kernel];
    const Sighting sighting = looks_.end_of(call);
    ingest::ScheduledRun& open = open_runs_.emplace(sighting.seen_ns, OpenRun{{}, sighting})->second.run;
    open.row = Run{asked_by(call_row(call, "xrt::run::start", CallRole::start), kernel.device)};
    open.allowed = &kernel.choice;
    ingest::submit_run(open);
    run.last_run = open.row.id;
    for (size_t i = 0; i < std::size(binding.buffers); ++i) {
      const Buffer& buffer = objects_[binding.buffers[i]].buffer;
      writer_.add(RunArg{open.row.id, parameters_[kernel.kernel][i], buffer.id, 0, buffer.bytes});
    }
    if (open.row.cu_source == CuSource::inferred)
      catalog_.diagnose(Severity::info, "inferred_cu",
                        "runs could use several CUs, and the choice is inferred");
  }

  void wait(const Happening& call, const Object& run) {
    Call row = call_row(call, "xrt::run::wait", CallRole::wait);
    row.result = kCompleted;
    writer_.add(row);
    writer_.add(Dependency{run.last_run, row.id, DependencyKind::wait});
  }

  void end_runs_seen_by(Ns time_ns) {
    while (!open_runs_.empty() && open_runs_.begin()->first <= time_ns) {
      const auto [first, last] = open_runs_.equal_range(open_runs_.begin()->first);
      std::vector<std::pair<ingest::ScheduledRun*, ingest::SeenEnd>> ended;
      for (auto entry = first; entry != last; ++entry) {
        const Sighting& sighting = entry->second.sighting;
        const Ns wake_ns = sighting.woken ? ingest::WakeUps().likely_ns() : kUnknown;
        ended.push_back(
            {&entry->second.run, {sighting.last_busy_ns, sighting.seen_ns, false, false, wake_ns}});
      }
      ingest::end_runs(ended);
      for (const auto& [run, seen] : ended) writer_.add(run->row);
      open_runs_.erase(first, last);
    }
  }

  void record(const Happening& call) {
    Object& object = objects_[call.step->object];
    switch (call.step->verb) {
      case Verb::open:
        return open(call);
      case Verb::kernel:
        return open_kernel(call, object);
      case Verb::alloc:
        return allocate(call, object.buffer);
      case Verb::free:
        object.buffer.free_ns = buffer_call(call, object.buffer, "xrt::bo::~bo", CallRole::free).start_ns;
        return writer_.add(object.buffer);
      case Verb::start:
        return start(call, object);
      case Verb::wait:
        return wait(call, object);
      default:
        return sync(call, object.buffer);
    }
  }

  static std::map<size_t, const Step*> bindings_in(const Script& script) {
    std::map<size_t, const Step*> bindings;
    for (const Step& step : script.threads[0])
      if (step.verb == Verb::bind) bindings[step.object] = &step;
    return bindings;
  }

  const Script& script_;
  const Looks looks_;
  TraceWriter& writer_;
  Catalog& catalog_;
  std::vector<Object> objects_;
  const std::map<size_t, const Step*> bindings_ = bindings_in(script_);
  ProcessId process_{};
  std::map<size_t, DeviceId> devices_;
  std::map<std::tuple<DeviceId, size_t, size_t>, ingest::CuState> cus_;  // by device, kernel and number
  std::vector<std::array<ParameterId, 3>> parameters_;                   // of each kernel
  std::map<std::pair<bool, int64_t>, SiteId> sites_;
  std::multimap<Ns, OpenRun> open_runs_;  // by when their ends will be seen
};

}  // namespace

void write_trace(const Script& script, const Outcome& outcome, const std::string& path) {
  TraceWriter writer(OutputFile(path, Overwrite::yes), "captured");
  Recorder(script, outcome, writer).record_all(outcome);
  finalise(writer);
  writer.commit();
}

}  // namespace oracle
