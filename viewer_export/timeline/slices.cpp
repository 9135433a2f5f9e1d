#include "viewer_export/timeline/slices.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <queue>

#include "core/analysis/query/query.h"
#include "core/common/progress.h"

namespace xferprof::timeline {
namespace {

LaneKind lane_kind_of(const Transfer& transfer) {
  if (transfer.kind == TransferKind::cache) return LaneKind::cache;
  if (transfer.direction == Direction::d2d) return LaneKind::d2d;
  const bool in = transfer.direction == Direction::h2d;
  if (transfer.kind == TransferKind::stream) return in ? LaneKind::stream_in : LaneKind::stream_out;
  return in ? LaneKind::h2d : LaneKind::d2h;
}

Lane lane_of(const Range& row) { return {LaneKind::regions, row.process, row.thread}; }
Lane lane_of(const Call& row) { return {LaneKind::calls, row.process, row.thread}; }
Lane lane_of(const XclbinLoad& row) { return {LaneKind::load, {}, {}, row.device}; }
Lane lane_of(const Transfer& row) { return {lane_kind_of(row), {}, {}, row.device}; }
Lane lane_of(const Run& row) { return {LaneKind::cu, {}, {}, row.device, row.cu}; }

// Either end may be unknown.
template <class Row>
Interval times_of(const Row& row, Clock clock) {
  if constexpr (std::is_base_of_v<Operation, Row>) {
    if (clock == Clock::simulated) return {row.sim_start_ns, row.sim_end_ns};
    // As the store orders them: one that never started is shown from when it was asked for.
    for (const Ns start_ns : {row.start_ns, row.submit_ns, row.queued_ns}) {
      if (known(start_ns)) return {start_ns, row.end_ns};
    }
    return {row.end_ns, row.end_ns};
  } else {
    return {row.start_ns, row.end_ns};
  }
}

// Rows of one kind as slices, with one of look-ahead.
class SliceSource {
 public:
  template <class Rows>
  SliceSource(std::shared_ptr<Rows> rows, Clock clock, Ns last_ns)
      : read_([rows = std::move(rows), clock, last_ns](Slice& slice) {
          while (const auto* row = rows->next()) {
            Interval time = times_of(*row, clock);
            if (!known(time.start_ns)) continue;
            slice.row = *row;
            slice.lane = lane_of(*row);
            const Operation* operation = slice.operation();
            const bool open = !known(time.end_ns);
            slice.unfinished = open && (operation == nullptr || operation->status == Status::unfinished);
            time.end_ns = std::max(time.start_ns, slice.unfinished ? last_ns : time.end_ns);
            slice.time = time;
            return true;
          }
          return false;
        }) {
    advance();
  }

  const Slice* head() const { return more_ ? &head_ : nullptr; }
  void advance() { more_ = read_(head_); }

 private:
  std::function<bool(Slice&)> read_;
  Slice head_;
  bool more_ = false;
};

class LoadRows {
 public:
  LoadRows(const Catalog& catalog, const Selection& selection) {
    for (const XclbinLoad& load : catalog.xclbin_loads) {
      if (selection.has(load.device)) loads_.push_back(load);
    }
    std::sort(loads_.begin(), loads_.end(), [](auto& a, auto& b) { return a.start_ns < b.start_ns; });
  }
  const XclbinLoad* next() { return position_ < loads_.size() ? &loads_[position_++] : nullptr; }

 private:
  std::vector<XclbinLoad> loads_;
  size_t position_ = 0;
};

// Keeps the progress line alive while SQLite sorts, which it does before it gives the first row.
class ProgressWhileSorting {
 public:
  ProgressWhileSorting(const Database& database, Progress& progress) : handle_(database.handle()) {
    constexpr int kStepsForLook = 500;
    const auto look = [](void* shown) {
      static_cast<Progress*>(shown)->advance(0);
      return 0;
    };
    sqlite3_progress_handler(handle_, kStepsForLook, look, &progress);
  }
  ProgressWhileSorting(const ProgressWhileSorting&) = delete;
  ProgressWhileSorting& operator=(const ProgressWhileSorting&) = delete;
  ~ProgressWhileSorting() { sqlite3_progress_handler(handle_, 0, nullptr, nullptr); }

 private:
  sqlite3* handle_;
};

Slice piece_of(const Slice& whole, Interval time) {
  Slice piece = whole;
  piece.time = time;
  piece.clipped = time.length_ns() != whole.time.length_ns();
  if (whole.unfinished) return piece;  // its rate is unknown
  if (auto* transfer = std::get_if<Transfer>(&piece.row))
    transfer->bytes = bytes_in_piece(transfer->bytes, time, whole.time);
  if (auto* call = std::get_if<Call>(&piece.row)) call->bytes = bytes_in_piece(call->bytes, time, whole.time);
  return piece;
}

struct StartsLater {
  bool operator()(const Slice& a, const Slice& b) const {
    return std::tuple(a.time.start_ns, a.row.index(), b.time.end_ns) >
           std::tuple(b.time.start_ns, b.row.index(), a.time.end_ns);
  }
};

}  // namespace

int64_t ask_number(const TraceReader& trace, const std::string& sql) {
  Query query(trace, sql);
  const std::vector<Cell>* row = query.next();
  const int64_t* value = row == nullptr ? nullptr : std::get_if<int64_t>(row->data());
  return value == nullptr ? kUnknown : *value;
}

Ns last_simulated_ns(const TraceReader& trace) {
  const auto last = [&](const char* view) {
    return ask_number(trace, fmt::format("select max(coalesce(sim_end_ns, sim_start_ns)) from {}", view));
  };
  return std::max(last("transfers"), last("runs"));
}

bool has_times(const TraceReader& trace, Clock clock) {
  const char* column = clock == Clock::wall ? "coalesce(start_ns, submit_ns, queued_ns)" : "sim_start_ns";
  const auto& devices = trace.catalog().devices;
  const auto emulated = [](const Device& device) { return device.is_simulated(); };
  if (clock == Clock::simulated && std::none_of(devices.begin(), devices.end(), emulated)) return false;
  return ask_number(trace, fmt::format("select exists (select 1 from runs where {0} is not null) or "
                                       "exists (select 1 from transfers where {0} is not null)",
                                       column)) == 1;
}

bool windows_clip(const TraceReader& trace, Clock clock) {
  return clock == Clock::wall || !has_times(trace, Clock::wall);
}

std::string lane_name(const Catalog& catalog, const Lane& lane) {
  std::string thread = lane.thread == ThreadId::none ? "Host" : fmt::format("Thread {}", number(lane.thread));
  switch (lane.kind) {
    case LaneKind::regions:
      return thread + " regions";
    case LaneKind::calls:
      return thread;
    case LaneKind::load:
      return "Programming";
    case LaneKind::h2d:
      return "Host to device";
    case LaneKind::d2h:
      return "Device to host";
    case LaneKind::d2d:
      return "Device to device";
    case LaneKind::stream_in:
      return "Stream to device";
    case LaneKind::stream_out:
      return "Stream to host";
    case LaneKind::cache:
      return "Cache syncs";
    case LaneKind::cu:
      break;
  }
  return lane.cu == CuId::none ? "Kernels" : catalog.text(catalog.compute_units[lane.cu].name);
}

std::string device_name(const Catalog& catalog, DeviceId device) {
  std::string name = fmt::format("Device {}", number(device));
  if (device == DeviceId::none) return name;
  const Device& row = catalog.devices[device];
  if (row.name != TextId::none) name += ": " + catalog.text(row.name);
  if (!row.is_timed()) name += fmt::format(" ({})", name_of(row.mode));
  return name;
}

std::string group_name(const Catalog& catalog, const Lane& lane) {
  if (!lane.on_host()) return device_name(catalog, lane.device);
  if (lane.process == ProcessId::none) return "Host";
  const Process& process = catalog.processes[lane.process];
  std::string name = known(process.rank)  ? fmt::format("Rank {}", process.rank)
                     : known(process.pid) ? fmt::format("Process {}", process.pid)
                                          : "Process";
  std::string_view program = catalog.text(process.command);
  program = program.substr(0, program.find(' '));
  program.remove_prefix(program.rfind('/') + 1);
  return program.empty() ? name : fmt::format("{}: {}", name, program);
}

std::string site_name(const Catalog& catalog, SiteId site) {
  if (site == SiteId::none) return {};
  const Site& row = catalog.sites[site];
  if (row.file == TextId::none) return catalog.text(row.function);
  return known(row.line) ? fmt::format("{}:{}", catalog.text(row.file), row.line) : catalog.text(row.file);
}

std::string_view slice_name(const Catalog& catalog, const Slice& slice) {
  if (const auto* range = slice.as<Range>()) return catalog.text(range->name);
  if (const auto* call = slice.as<Call>()) return catalog.text(catalog.functions[call->function].name);
  if (const auto* run = slice.as<Run>()) {
    return run->kernel == TextId::none ? std::string_view("run") : catalog.text(run->kernel);
  }
  const auto* transfer = slice.as<Transfer>();
  if (transfer == nullptr) return "load xclbin";
  if (transfer->direction == Direction::d2d) return "copy";
  const bool in = transfer->direction == Direction::h2d;
  if (transfer->kind == TransferKind::cache) return in ? "flush" : "invalidate";
  if (transfer->kind == TransferKind::stream) return in ? "send" : "receive";
  return in ? "upload" : "download";
}

void for_each_slice(const TraceReader& trace, const Selection& selection, Clock clock,
                    const std::string& activity, const std::function<void(const Slice&)>& action) {
  const bool wall = clock == Clock::wall;
  const bool clip = !selection.windows.empty() && windows_clip(trace, clock);
  const Selection stored = clip && !wall ? Selection{{}, selection.device} : selection;
  const Ns last_ns = wall ? trace.duration_ns() : last_simulated_ns(trace);
  const int64_t total =
      trace.count<Transfer>() + trace.count<Run>() + trace.count<Call>() + trace.count<Range>();
  Progress progress(activity, selection.whole() && wall ? total : 0);

  std::vector<SliceSource> sources;
  const auto add = [&](auto rows) {
    const ProgressWhileSorting sorting(trace.database(), progress);
    sources.emplace_back(std::make_shared<decltype(rows)>(std::move(rows)), clock, last_ns);
  };
  if (wall) {
    add(trace.rows<Range>(stored, Order::by_start));
    add(trace.rows<Call>(stored, Order::by_start));
    add(LoadRows(trace.catalog(), stored));
  }
  add(trace.rows<Transfer>(stored, wall ? Order::by_start : Order::by_sim_start));
  add(trace.rows<Run>(stored, wall ? Order::by_start : Order::by_sim_start));

  // A piece starts no earlier than its row, so it waits here until the rows have caught up with it.
  std::priority_queue<Slice, std::vector<Slice>, StartsLater> pieces;
  for (;;) {
    SliceSource* first = nullptr;
    for (SliceSource& source : sources) {
      if (source.head() == nullptr) continue;
      if (first == nullptr || source.head()->time.start_ns < first->head()->time.start_ns) first = &source;
    }
    while (!pieces.empty() &&
           (first == nullptr || pieces.top().time.start_ns < first->head()->time.start_ns)) {
      action(pieces.top());
      pieces.pop();
    }
    if (first == nullptr) return;
    const Slice& slice = *first->head();
    if (!clip) {
      action(slice);
    } else if (slice.time.length_ns() == 0) {
      if (selection.touches(slice.time.start_ns, slice.time.end_ns)) pieces.push(slice);
    } else {
      for (const Interval time : selection.clip(slice.time)) {
        if (time.length_ns() > 0) pieces.push(piece_of(slice, time));
      }
    }
    first->advance();
    progress.advance();
  }
}

}  // namespace xferprof::timeline
