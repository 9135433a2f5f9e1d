// Reads the traces that have the sections HEADER, STRUCTURE, MAPPING, EVENTS and DEPENDENCIES.
#include <algorithm>
#include <limits>

#include "core/common/error.h"
#include "core/common/progress.h"
#include "core/import/event_halves.h"
#include "core/import/formats.h"
#include "core/import/kernel_events.h"

namespace xferprof {
namespace {

class SectionedReader {
 public:
  SectionedReader(const Source& source, uint16_t file, VendorRun& run, std::vector<EventHalf>& halves)
      : csv_(source.path), file_(file), run_(run), halves_(halves), kernel_events_(run.inside_cus) {}

  void read() {
    Progress progress("Reading " + source_name(csv_.path()), 0);
    while (csv_.next()) {
      progress.advance();
      if (csv_.size() == 1 && enter_section()) continue;
      if (!csv_.terminated() && (section_ != Section::dependencies || csv_.size() < 2)) break;
      if (section_ == Section::header) read_header();
      if (section_ == Section::structure) read_structure();
      if (section_ == Section::mapping) read_mapping();
      if (section_ == Section::events) read_event();
      if (section_ == Section::dependencies) read_dependency();
    }
    csv_.check_times();
    if (section_ != Section::dependencies) warn_of_cut(run_, csv_.path(), csv_.line());
    for (const auto& [type, count] : skipped_) {
      run_.note("not_imported", fmt::format("Events of the type {} have no place in a trace", type), count);
    }
  }

 private:
  enum class Section { header, structure, mapping, events, dependencies };
  enum Column : size_t { kId, kOpener, kTime, kRow, kType, kPayload };

  struct Row {
    std::optional<Direction> sync;  // a native trace's Reads and Writes
    VendorPlace place;
  };

  TextId intern(std::string_view text) { return run_.catalog.intern(text); }

  bool enter_section() {
    const std::string_view names[] = {"HEADER", "STRUCTURE", "MAPPING", "EVENTS", "DEPENDENCIES"};
    for (size_t i = 0; i < std::size(names); ++i) {
      if (!csv_.is(0, names[i])) continue;
      const auto section = static_cast<Section>(i);
      if (section < section_) {
        csv_.fail_here("another trace begins here: import each file as XRT wrote it, not joined or sorted");
      }
      section_ = section;
      return true;
    }
    return false;
  }

  void read_header() {
    if (csv_.is(0, "Resolution") && !csv_.is(1, "ms")) csv_.fail_here("only times in ms are known");
    if (csv_.is(0, "TraceID")) card_.card = csv_.integer(1);
    if (csv_.is(0, "Platform")) card_.device = intern(csv_.rest(1));
    if (csv_.is(0, "XRT  Version")) run_.catalog.info["xrt_version"] = csv_[1];
    if (!csv_[0].empty() && csv_.size() > kType && csv_[0][0] >= '0' && csv_[0][0] <= '9') {
      csv_.fail_here("an event stands before the line EVENTS: import the file as XRT wrote it, not sorted");
    }
  }

  void read_structure() {
    kernel_events_.read_structure(csv_, run_.catalog.text(cu_.cu));
    if (csv_.is(0, "Group_Start")) return read_group(csv_[1]);
    if (!begins_with(csv_[0], "Dynamic_Row") && !csv_.is(0, "Static_Row")) return;
    Row& row = rows_[csv_.integer(1)];
    if (csv_.is(2, "Reads")) row.sync = Direction::d2h;
    if (csv_.is(2, "Writes")) row.sync = Direction::h2d;
    if (csv_.is(2, "Executions")) row.place = cu_;
    // device:xclbin:kernel, where an emulated device has colons of its own.
    const std::string_view label = csv_[2];
    const size_t kernel = label.rfind(':');
    const size_t xclbin = label.substr(0, kernel).rfind(':');
    if (csv_.is(0, "Dynamic_Row_Summary") && xclbin != std::string_view::npos) {
      row.place = {intern(label.substr(0, xclbin)), kUnknown,
                   intern(label.substr(xclbin + 1, kernel - xclbin - 1)), intern(label.substr(kernel + 1))};
    }
  }

  void read_group(std::string_view name) {
    constexpr std::string_view kActivity = "Activity in accelerator ";
    constexpr std::string_view kExtension = ".xclbin";
    if (begins_with(name, "Low Overhead")) call_layer_ = VendorLayer::low_overhead;
    if (begins_with(name, "Native")) call_layer_ = VendorLayer::native;
    if (begins_with(name, "HAL")) call_layer_ = VendorLayer::hal;
    if (begins_with(name, "Compute Unit ") && begins_with(csv_[2], kActivity)) {
      const auto names = split_text(csv_[2].substr(kActivity.size()), ':');
      cu_ = {card_.device, card_.card, card_.xclbin, intern(names.front()), intern(names.back())};
      run_.compute_units.push_back(cu_);
    } else if (csv_.size() == 2) {
      card_.xclbin = intern(name.substr(0, name.rfind(kExtension)));
    }
  }

  void read_mapping() {
    // Anything else is the rest of a user's label that had a line end in it.
    if (csv_[0].empty() || csv_[0].find_first_not_of("0123456789., ") != std::string_view::npos) return;
    strings_[csv_.integer(0)] = intern(csv_.rest(1));
  }

  TextId string_at(size_t column) {
    if (csv_[column].empty()) return TextId::none;
    const auto found = strings_.find(csv_.integer(column));
    return found == strings_.end() ? TextId::none : found->second;
  }

  const Row& row() { return rows_[csv_.integer(kRow)]; }

  // Records the line. If it opens an event, returns that event's new entry.
  template <class Event>
  Event* half(HalfKind kind, std::vector<Event>& events) {
    const Ns time_ns = csv_.time_ns(kTime);
    const int64_t id = csv_.integer(kId);
    const int64_t opener = csv_.integer(kOpener);
    if (opener == id) csv_.fail_here("the event closes itself");
    halves_.push_back({opener == 0 ? id : opener, id, time_ns, static_cast<uint32_t>(events.size()),
                       static_cast<uint32_t>(csv_.line()), file_, kind});
    if (opener != 0) return nullptr;
    Event& event = events.emplace_back();
    event.start_ns = time_ns;
    if constexpr (std::is_base_of_v<VendorOperation, Event>) event.event = id;
    return &event;
  }

  void read_event() {
    if (begins_with(csv_[0], "#")) return;
    if (csv_.size() <= kType) csv_.fail_here("an event needs an id, a start id, a time, a row and a type");
    const std::string_view type = csv_[kType];
    csv_.expect_word(kType, "the event's type");
    const bool low_overhead = begins_with(type, "LOP_");
    const auto is = [&](std::string_view name) { return csv_.is(kType, name); };
    if (is("API_CALL") && row().sync) {
      if (auto* sync = half(HalfKind::transfer, run_.transfers)) {
        sync->layer = VendorLayer::native;
        sync->direction = *row().sync;
      }
    } else if (is("API_CALL") || is("OPENCL_API_CALL")) {
      read_call(is("API_CALL"));
    } else if (is("WRITE_BUFFER") || is("WRITE_BUFFER_P2P") || is("LOP_WRITE_BUFFER")) {
      read_transfer(Direction::h2d, low_overhead);
    } else if (is("READ_BUFFER") || is("READ_BUFFER_P2P") || is("LOP_READ_BUFFER")) {
      read_transfer(Direction::d2h, low_overhead);
    } else if (is("COPY_BUFFER") || is("COPY_BUFFER_P2P")) {
      read_transfer(Direction::d2d, false);
    } else if (is("KERNEL_ENQUEUE") || is("LOP_KERNEL_ENQUEUE")) {
      read_enqueue(low_overhead);
    } else if (is("KERNEL")) {
      read_monitored_run();
    } else if (is("USER_RANGE") || is("USER_MARKER")) {
      read_user_event(is("USER_MARKER"));
    } else if (begins_with(type, "KERNEL_") && kernel_events_.has_row(csv_.integer(kRow))) {
      kernel_events_.read_event(csv_.integer(kRow), csv_.integer(kId), csv_.integer(kOpener),
                                csv_.time_ns(kTime));
    } else if (csv_.integer(kOpener) == 0) {
      constexpr size_t kMostTypes = 32;
      ++skipped_[skipped_.size() < kMostTypes ? std::string(type) : "of others"];
    }
  }

  // A file may hold another layer's calls, on a row that it does not declare.
  void read_call(bool below_opencl) {
    VendorCall* call = half(HalfKind::call, run_.calls);
    if (call == nullptr) return;
    call->name = string_at(kPayload);
    if (below_opencl) {
      call->layer =
          begins_with(run_.catalog.text(call->name), "xcl") ? VendorLayer::hal : VendorLayer::native;
    } else {
      call->layer = call_layer_ == VendorLayer::low_overhead ? call_layer_ : VendorLayer::opencl;
    }
  }

  // With several layers on, each file holds the transfers of all; their lengths tell them apart.
  void read_transfer(Direction direction, bool low_overhead) {
    VendorTransfer* transfer = half(HalfKind::transfer, run_.transfers);
    if (transfer == nullptr) return;
    transfer->direction = direction;
    if (low_overhead) {
      transfer->layer = VendorLayer::low_overhead;
    } else if (direction == Direction::d2d) {
      transfer->bytes = csv_.integer(kPayload + 1);
      transfer->src_bank = string_at(kPayload + 3);
      transfer->bank = string_at(kPayload + 5);
    } else {
      transfer->layer = csv_.size() > kPayload + 1 ? VendorLayer::opencl : VendorLayer::hal;
      transfer->bytes = csv_.integer(kPayload);
      transfer->bank = string_at(kPayload + 2);
      transfer->first_buffer_only = transfer->layer == VendorLayer::opencl;
    }
  }

  void read_enqueue(bool low_overhead) {
    VendorKernelRun* enqueue = half(HalfKind::host_run, run_.host_runs);
    if (enqueue == nullptr) return;
    enqueue->layer = low_overhead ? VendorLayer::low_overhead : VendorLayer::opencl;
    enqueue->place = row().place;
    // hal_host_trace.csv repeats the enqueues, without their device.
    if (enqueue->place.device == TextId::none && !low_overhead) {
      enqueue->place.kernel = string_at(kPayload);
      halves_.back().poorer_copy = true;
    }
  }

  void read_monitored_run() {
    VendorKernelRun* monitored = half(HalfKind::monitor_run, run_.monitor_runs);
    if (monitored == nullptr) return;
    monitored->place = row().place;
    if (monitored->place.cu == TextId::none) {
      monitored->place = {card_.device, card_.card, {}, string_at(kPayload), string_at(kPayload + 1)};
    }
  }

  void read_user_event(bool marker) {
    Range* range = half(HalfKind::range, run_.ranges);
    if (range == nullptr) return;
    range->name = string_at(kPayload);
    if (marker) range->end_ns = range->start_ns;
    if (marker && run_.catalog.text(range->name) == "Device Trace Buffer Full") {
      run_.warn("lost", kTraceBufferFull);
    }
  }

  void read_dependency() {
    // Without a line end the second id may be cut, and would name another event.
    const bool numeric = !csv_[0].empty() && csv_[0][0] >= '0' && csv_[0][0] <= '9';
    if (csv_.size() != 2 || !numeric) return;
    const std::pair ids(csv_.integer(0), csv_.integer(1));
    if (csv_.terminated() || ids.second > ids.first) run_.dependencies.push_back(ids);
  }

  CsvReader csv_;
  uint16_t file_;
  VendorRun& run_;
  std::vector<EventHalf>& halves_;
  SectionedKernelEvents kernel_events_;
  Section section_ = Section::header;
  VendorLayer call_layer_ = VendorLayer::opencl;
  VendorPlace card_;
  VendorPlace cu_;
  std::unordered_map<int64_t, Row> rows_;
  std::unordered_map<int64_t, TextId> strings_;
  std::map<std::string, int64_t> skipped_;
};

}  // namespace

void read_sectioned_traces(const std::vector<Source>& sources, VendorRun& run) {
  constexpr size_t kMostFiles = std::numeric_limits<uint16_t>::max();
  if (sources.size() > kMostFiles) fail("{} has over {} files", sources[0].run, kMostFiles);
  std::vector<EventHalf> halves;
  std::vector<std::string> paths;
  for (const Source& source : sources) {
    SectionedReader(source, paths.size(), run, halves).read();
    paths.push_back(source.path);
  }
  pair_halves(std::move(halves), paths, run);
}

void warn_of_cut(VendorRun& run, const std::string& path, int64_t line) {
  run.cut = true;
  run.warn("cut", fmt::format("{} breaks off at line {}; what is whole before it was imported",
                              source_name(path), line));
}

}  // namespace xferprof
