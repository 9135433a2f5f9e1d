// Writes a run's events as the rows of a trace.
#include <algorithm>
#include <tuple>

#include "core/import/call_roles.h"
#include "core/import/csv_reader.h"
#include "core/import/import.h"
#include "core/import/layers.h"

namespace xferprof {
namespace {

// Platforms whose logic works in the processor's own memory.
bool names_shared_memory_board(std::string name) {
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const auto boards = split_text(
      "kv260 kr260 kd240 k26 k24 kria zcu zc70 zynq pynq ultra96 u96 zed zybo rfsoc "
      "vck190 vmk180 vek280 edge",
      ' ');
  return !contains_text(name, "pcie") &&
         std::any_of(boards.begin(), boards.end(),
                     [&](std::string_view board) { return contains_text(name, board); });
}

Api api_of_layer(VendorLayer layer) { return layer <= VendorLayer::low_overhead ? Api::opencl : Api::xrt; }

Ns first_time_ns(const VendorOperation& o) {
  return known(o.queued_ns) ? o.queued_ns : known(o.submit_ns) ? o.submit_ns : o.start_ns;
}

class VendorRowWriter {
 public:
  VendorRowWriter(VendorRun& run, TraceWriter& writer) : run_(run), writer_(writer), catalog_(run.catalog) {}

  void write() {
    process_ = catalog_.processes.add({{}, {}, run_.command, run_.pid});
    add_devices();
    number_events();
    write_calls();
    for (size_t i = 0; i < run_.transfers.size(); ++i) write_transfer(run_.transfers[i], transfer_ids_[i]);
    for (size_t i = 0; i < run_.host_runs.size(); ++i) write_run(run_.host_runs[i], run_ids_[i]);
    write_dependencies();
    for (Range range : run_.ranges) {
      range.id = writer_.new_range_id();
      range.process = process_;
      writer_.add(range);
    }
    note_what_lacks();
    for (const VendorKernelRun& r : run_.host_runs) {
      if (!known(r.start_ns)) writer_.extend_to(r.sim_end_ns);
    }
    catalog_.info["clock"] = run_.calls.empty() && !run_.simulated_runs.empty() ? "simulated" : "xrt";
    catalog_.info.merge(writer_.catalog().info);
    writer_.catalog() = std::move(catalog_);
  }

 private:
  // The one device that fits the place. Among several, it is one that stands for "cannot tell".
  DeviceId device_of(const VendorPlace& place) {
    std::vector<DeviceId> fitting;
    for (const auto& [key, id] : devices_) {
      const bool name_fits = place.device == TextId::none || place.device == key.first;
      if (name_fits && (!known(place.card) || place.card == key.second)) fitting.push_back(id);
    }
    if (fitting.size() == 1) return fitting[0];
    if (fitting.empty()) {
      const TextId name = place.device == TextId::none ? run_.device : place.device;
      return devices_[{name, place.card}] = add_device(name);
    }
    return unknown_device();
  }

  DeviceId unknown_device() {
    if (unknown_device_ == DeviceId::none) {
      unknown_device_ = add_device(catalog_.intern("unknown device"));
      run_.warn("lacking",
                "The files do not say which of the cards each operation used: those are under "
                "\"unknown device\", and no card's overlap is known");
    }
    return unknown_device_;
  }

  DeviceId add_device(TextId name) {
    Device device{{}, name};
    // Vitis gives a device this suffix in software emulation too, and neither kind's wall times are figures.
    device.mode =
        run_.mode.value_or(contains_text(catalog_.text(name), "hw-em") ? DeviceMode::sw_emu : DeviceMode::hw);
    device.shared_memory = run_.shared_memory || names_shared_memory_board(catalog_.text(name));
    return catalog_.devices.add(device);
  }

  void add_devices() {
    for (const VendorPlace& cu : run_.compute_units) {
      if (known(cu.card)) device_of(cu);
    }
    for (const VendorKernelRun& r : run_.host_runs) {
      if (r.place.device != TextId::none) device_of(r.place);
    }
    for (const VendorPlace& cu : run_.compute_units) cu_of(cu);
  }

  CuId cu_of(const VendorPlace& place) {
    if (place.cu == TextId::none) return CuId::none;
    const DeviceId device = device_of(place);
    CuId& id = cus_[{device, place.kernel, place.cu}];
    if (id == CuId::none) id = catalog_.compute_units.add({{}, device, {}, place.kernel, place.cu});
    return id;
  }

  // In the order in which the host asked; a call comes before what it asked for.
  void number_events() {
    call_ids_.resize(run_.calls.size());
    transfer_ids_.resize(run_.transfers.size());
    run_ids_.resize(run_.host_runs.size());
    std::vector<std::pair<Ns, EventId*>> order;
    for (size_t i = 0; i < call_ids_.size(); ++i) order.emplace_back(run_.calls[i].start_ns, &call_ids_[i]);
    for (size_t i = 0; i < transfer_ids_.size(); ++i)
      order.emplace_back(first_time_ns(run_.transfers[i]), &transfer_ids_[i]);
    for (size_t i = 0; i < run_ids_.size(); ++i) {
      const VendorKernelRun& r = run_.host_runs[i];
      order.emplace_back(known(r.start_ns) ? first_time_ns(r) : r.sim_start_ns, &run_ids_[i]);
    }
    std::stable_sort(order.begin(), order.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    for (const auto& [time_ns, id] : order) *id = writer_.new_event_id();
  }

  void write_calls() {
    const std::vector<CallRole> roles = roles_of_names(catalog_);
    std::map<std::pair<TextId, CallRole>, FunctionId> functions;
    for (size_t i = 0; i < run_.calls.size(); ++i) {
      const VendorCall& call = run_.calls[i];
      const CallRole role = call.role.value_or(roles[number(call.name)]);
      FunctionId& function = functions[{call.name, role}];
      if (function == FunctionId::none)
        function = catalog_.functions.add({{}, call.name, api_of_layer(call.layer), role});
      Call row{call_ids_[i], process_};
      row.function = function;
      row.status = known(call.end_ns) ? Status::ok : Status::unfinished;
      row.start_ns = call.start_ns;
      row.end_ns = call.end_ns;
      writer_.add(row);
    }
  }

  void describe(Operation& row, const VendorOperation& operation, EventId id) {
    row.id = id;
    row.process = process_;
    row.api = known(operation.event) || operation.call != 0 ? api_of_layer(operation.layer) : Api::unknown;
    if (operation.call != 0) row.call = call_ids_[operation.call - 1];
    row.queued_ns = operation.queued_ns;
    // The host asked when it made the call, however long the runtime then took to queue the command.
    if (operation.call != 0 && known(row.queued_ns))
      row.queued_ns = std::min(row.queued_ns, run_.calls[operation.call - 1].start_ns);
    row.submit_ns = operation.submit_ns;
    row.start_ns = operation.start_ns;
    row.end_ns = operation.end_ns;
    row.status = known(row.start_ns) && !known(row.end_ns) ? Status::unfinished : Status::ok;
    if (known(operation.event)) by_event_[operation.event] = id;
    if (known(operation.end_event)) by_end_event_[operation.end_event] = id;
    if (operation.wait != 0 && id < call_ids_[operation.wait - 1]) {
      writer_.add(Dependency{id, call_ids_[operation.wait - 1], DependencyKind::wait});
    }
  }

  void write_transfer(const VendorTransfer& transfer, EventId id) {
    Transfer row;
    describe(row, transfer, id);
    row.device = run_.several_cards ? unknown_device() : device_of({});
    if (!known(row.submit_ns)) row.submit_ns = row.start_ns;
    row.start_timing = Timing::host;
    if (known(row.end_ns)) row.end_timing = Timing::host;
    const bool copy = transfer.direction == Direction::d2d;
    row.kind = catalog_.devices[row.device].shared_memory && !copy ? TransferKind::cache : TransferKind::dma;
    row.direction = transfer.direction;
    row.bank = transfer.bank;
    row.src_bank = transfer.src_bank;
    row.bytes = transfer.bytes;
    writer_.add(row);
  }

  void write_run(const VendorKernelRun& kernel_run, EventId id) {
    Run row;
    describe(row, kernel_run, id);
    row.device = device_of(kernel_run.place);
    row.start_timing = kernel_run.start_timing;
    if (known(row.end_ns)) row.end_timing = kernel_run.end_timing;
    row.end_error_ns = kernel_run.end_error_ns;
    row.sim_start_ns = kernel_run.sim_start_ns;
    row.sim_end_ns = kernel_run.sim_end_ns;
    if (known(row.sim_end_ns)) row.sim_error_ns = 0;
    row.kernel = kernel_run.place.kernel;
    row.cu = cu_of(kernel_run.place);
    row.cu_source = kernel_run.cu_source;
    row.cycles = kernel_run.cycles;
    if (row.cu != CuId::none) row.allowed_cus = cus_of_kernel(row.device, row.kernel);
    writer_.add(row);
  }

  CuSetId cus_of_kernel(DeviceId device, TextId kernel) {
    CuSetId& set = cu_sets_[{device, kernel}];
    if (set != CuSetId::none) return set;
    std::vector<CuId> members;
    for (const ComputeUnit& cu : catalog_.compute_units) {
      if (cu.device == device && cu.kernel == kernel) members.push_back(cu.id);
    }
    return set = catalog_.intern_cu_set(members);
  }

  void write_dependencies() {
    for (const auto& [end_event, event] : run_.dependencies) {
      const auto before = by_end_event_.find(end_event);
      const auto after = by_event_.find(event);
      if (before == by_end_event_.end() || after == by_event_.end() || before->second >= after->second)
        continue;
      writer_.add(Dependency{before->second, after->second, DependencyKind::event});
    }
  }

  void note_what_lacks() {
    const auto count = [](const auto& rows, auto test) {
      return std::count_if(rows.begin(), rows.end(), test);
    };
    run_.note("lacking", "The files have no buffers, kernel arguments, threads or source lines");
    run_.note("lacking", "The files give no bytes for these transfers, and so no bandwidth",
              count(run_.transfers, [](const auto& t) { return !known(t.bytes); }));
    run_.note("lacking", "The files do not name the kernel of these runs",
              count(run_.host_runs, [](const auto& r) { return r.place.kernel == TextId::none; }));
    if (run_.calls.empty() && run_.transfers.empty()) {
      run_.warn("lacking", "The files have only the device's side: the host's transfers are unknown");
    }
    if (!run_.mode && !catalog_.devices.empty() && catalog_.devices.front().mode == DeviceMode::hw) {
      run_.warn("guessed",
                "The files do not say whether this was hardware or emulation; it was taken to be "
                "hardware. summary.csv would tell");
    }
    if (catalog_.devices.size() == 1 && catalog_.devices.front().name == TextId::none &&
        !run_.shared_memory) {
      run_.warn("guessed",
                "The files do not name the device; it was taken to be a PCIe card. For Zynq, Kria or "
                "Versal, import with --shared-memory");
    }
  }

  VendorRun& run_;
  TraceWriter& writer_;
  Catalog& catalog_;
  ProcessId process_{};
  DeviceId unknown_device_{};
  std::map<std::pair<TextId, int64_t>, DeviceId> devices_;
  std::map<std::tuple<DeviceId, TextId, TextId>, CuId> cus_;
  std::map<std::pair<DeviceId, TextId>, CuSetId> cu_sets_;
  std::vector<EventId> call_ids_;
  std::vector<EventId> transfer_ids_;
  std::vector<EventId> run_ids_;
  std::unordered_map<int64_t, EventId> by_event_;
  std::unordered_map<int64_t, EventId> by_end_event_;
};

}  // namespace

void write_vendor_run(VendorRun run, TraceWriter& writer) {
  reduce_layers(run);
  apply_summary(run);
  link_calls(run);
  settle_runs(run);
  share_runs_among_cus(run);
  VendorRowWriter(run, writer).write();
  write_kernel_records(run.inside_cus, writer);
}

}  // namespace xferprof
