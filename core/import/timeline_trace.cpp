// Reads timeline_trace.csv, in which a line is one stage of a call, a transfer or a run.
#include <deque>

#include "core/common/error.h"
#include "core/common/progress.h"
#include "core/import/formats.h"
#include "core/import/kernel_events.h"

namespace xferprof {
namespace {

class TimelineReader {
 public:
  TimelineReader(const Source& source, VendorRun& run) : csv_(source.path), run_(run) {}

  void read() {
    while (csv_.next() && !csv_.is(0, "Time_msec")) {
      if (const auto name = preamble_value(csv_, "Profiled application")) run_.command = intern(*name);
      if (const auto version = preamble_value(csv_, "XRT build version"))
        run_.catalog.info["xrt_version"] = *version;
    }
    if (csv_.size() > kStage) check_header();
    Progress progress("Reading " + source_name(csv_.path()), 0);
    while (csv_.next() && !csv_.is(0, "Footer") && csv_.terminated()) {
      progress.advance();
      read_stage();
    }
    csv_.check_times();
    if (!csv_.is(0, "Footer")) warn_of_cut(run_, csv_.path(), csv_.line());
    while (csv_.next()) {
      if (csv_.is(0, "Timeline Trace")) csv_.fail_here("another trace begins here: import one run at a time");
      if (csv_.is(0, "Platform") && csv_.terminated()) run_.device = intern(csv_[1]);
      if (!csv_.is(0, "Target")) continue;
      if (csv_.is(1, "System Run")) run_.mode = DeviceMode::hw;
      if (csv_.is(1, "Hardware Emulation")) run_.mode = DeviceMode::hw_emu;
      if (csv_.is(1, "Software Emulation")) run_.mode = DeviceMode::sw_emu;
    }
    run_.note("not_imported", "Transfers and runs that have an end but no start were left out, as Vitis does",
              unopened_);
    run_.warn("lost", "Events that end before they start were taken as unfinished", backwards_);
    run_.note("not_imported", "Events of streams and of the card's shell have no place in a trace", skipped_);
  }

 private:
  enum Column : size_t { kTime, kName, kStage, kAddress, kSize, kLastNamed = 10, kEvent };

  TextId intern(std::string_view text) { return run_.catalog.intern(text); }

  // The ids stand in columns that have no name, so only their positions find them.
  void check_header() const {
    const std::pair<Column, const char*> columns[] = {{kName, "Name"},
                                                      {kStage, "Event"},
                                                      {kAddress, "Address_Port"},
                                                      {kSize, "Size"},
                                                      {kLastNamed, "End_msec"}};
    for (const auto& [column, name] : columns) {
      if (csv_.is(column, name) || column >= csv_.size()) continue;
      csv_.fail_here(
          fmt::format("column {} should be {}: the columns are not in the order in which XRT wrote them",
                      column + 1, name));
    }
  }

  void read_stage() {
    if (begins_with(csv_[kTime], "#") || csv_.is(kTime, "Time_msec")) return;
    const std::string_view name = csv_[kName];
    if (name.empty()) csv_.fail_here("an event needs a time, a name and a stage");
    csv_.expect_word(kName, "the event's name");
    const auto parts = split_text(name, '|');
    if (name == "DEPENDENCY_EVENT") {
      run_.dependencies.emplace_back(csv_.integer(kAddress), csv_.integer(kSize));
    } else if (name == "WRITE_BUFFER" || name == "WRITE_BUFFER_P2P") {
      read_transfer(Direction::h2d);
    } else if (name == "READ_BUFFER" || name == "READ_BUFFER_P2P") {
      read_transfer(Direction::d2h);
    } else if (name == "COPY_BUFFER" || name == "COPY_BUFFER_P2P") {
      read_transfer(Direction::d2d);
    } else if (parts[0] == "KERNEL" && parts.size() > 5) {
      read_kernel(parts);
    } else if (begins_with(name, "cl") || begins_with(name, "xcl")) {
      // A function's id is the last cell, further right than a command's.
      const size_t id = csv_.size() - 1;
      if (id <= kStage || csv_[id][0] < '0' || csv_[id][0] > '9')
        csv_.fail_here("the line should end with the call's id");
      if (VendorCall* call = stage(run_.calls, key(kName, id))) call->name = intern(parts[0]);
    } else if (!read_timeline_kernel_event(csv_, run_.inside_cus)) {
      ++skipped_;
    }
  }

  std::string key(size_t first, size_t second) const {
    return fmt::format("{},{}", csv_[first], csv_[second]);
  }

  // Returns the new entry for a START; gives an END to the earliest open START of the same key.
  template <class Event>
  Event* stage(std::vector<Event>& events, const std::string& event_key) {
    const Ns time_ns = csv_.time_ns(kTime);
    if (csv_.is(kStage, "START")) {
      open_[event_key].push_back(events.size());
      events.emplace_back().start_ns = time_ns;
      return &events.back();
    }
    if (!csv_.is(kStage, "END")) csv_.fail_here("column 3 should be QUEUE, SUBMIT, START or END");
    const auto open = open_.find(event_key);
    if (open == open_.end()) {
      ++unopened_;
      return nullptr;
    }
    Event& event = events[open->second.front()];
    open->second.pop_front();
    if (open->second.empty()) open_.erase(open);
    if (time_ns >= event.start_ns) {
      event.end_ns = time_ns;
    } else {
      ++backwards_;
    }
    return nullptr;
  }

  // QUEUE and SUBMIT lines have no id: commands that look alike are taken to keep their order.
  template <class Operation>
  Operation* command_stage(std::vector<Operation>& operations, const std::string& look) {
    if (csv_.is(kStage, "SUBMIT")) return nullptr;
    std::deque<Ns>& queued = queued_[look];
    if (csv_.is(kStage, "QUEUE")) {
      queued.push_back(csv_.time_ns(kTime));
      return nullptr;
    }
    const int64_t unopened_before = unopened_;
    Operation* operation = stage(operations, key(kName, kEvent));
    if (operation != nullptr && !csv_[kEvent].empty())
      operation->event = operation->end_event = csv_.integer(kEvent);
    if (!queued.empty() && (operation != nullptr || unopened_ != unopened_before)) {
      if (operation != nullptr && queued.front() <= operation->start_ns)
        operation->queued_ns = queued.front();
      queued.pop_front();
    }
    if (queued.empty()) queued_.erase(look);
    return operation;
  }

  // The address cell is address|bank|thread, and for a copy goes on with the destination's address|bank.
  void read_transfer(Direction direction) {
    const auto where = split_text(csv_[kAddress], '|');
    const auto bank = [&](size_t at) {
      return at < where.size() && where[at] != "Unknown" ? intern(where[at]) : TextId::none;
    };
    const std::string look = fmt::format("{},{},{}", key(kName, kSize), where[0], number(bank(1)));
    VendorTransfer* transfer = command_stage(run_.transfers, look);
    if (transfer == nullptr) return;
    transfer->direction = direction;
    transfer->bytes = csv_.integer(kSize);
    transfer->bank = bank(direction == Direction::d2d ? 4 : 1);
    if (direction == Direction::d2d) transfer->src_bank = bank(1);
  }

  // KERNEL|device|xclbin|kernel|work group|CU, with `all` as the CU of what the host saw.
  void read_kernel(const std::vector<std::string_view>& parts) {
    const bool on_host = parts[5] == "all";
    VendorKernelRun* kernel_run = on_host ? command_stage(run_.host_runs, key(kName, kAddress))
                                          : stage(run_.monitor_runs, key(kName, kName));
    if (kernel_run == nullptr) return;
    kernel_run->place = {intern(parts[1]), kUnknown, intern(parts[2]), intern(parts[3]),
                         on_host ? TextId::none : intern(parts[5])};
  }

  CsvReader csv_;
  VendorRun& run_;
  std::map<std::string, std::deque<size_t>> open_;
  std::map<std::string, std::deque<Ns>> queued_;
  int64_t unopened_ = 0;
  int64_t backwards_ = 0;
  int64_t skipped_ = 0;
};

}  // namespace

void read_timeline_trace(const Source& source, VendorRun& run) { TimelineReader(source, run).read(); }

}  // namespace xferprof
