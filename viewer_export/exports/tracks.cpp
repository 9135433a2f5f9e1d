#include "viewer_export/exports/tracks.h"

#include <fmt/core.h>

#include <deque>
#include <set>

#include "viewer_export/timeline/levels.h"

#include "viewer_export/report_page.h"
#include "viewer_export/wording/trust_words.h"

namespace xferprof::timeline {
namespace {

// Above any pid or tid that Linux gives out (2^22), so that made-up ones collide with no other trace's.
constexpr int32_t kFirstMadeUpId = 5'000'000;
constexpr int32_t kRanksForLane = 100;

// Gives each interval the lowest row that is free. With `nest`, one that fits inside row 0's stays there.
class RowPacker {
 public:
  size_t place(Interval time, bool nest) {
    if (nest) {
      while (!open_.empty() && open_.back() <= time.start_ns) open_.pop_back();
      if (!open_.empty() && open_.back() < time.end_ns) return 1 + place(time, false);
      open_.push_back(time.end_ns);
      return 0;
    }
    for (; !busy_.empty() && busy_.top().first <= time.start_ns; busy_.pop()) free_.push(busy_.top().second);
    const size_t row = free_.empty() ? busy_.size() : free_.top();
    if (!free_.empty()) free_.pop();
    busy_.emplace(time.end_ns, row);
    return row;
  }

  // For an interval of no length, a row on which nothing else starts at that time.
  size_t place_alone(Ns at_ns, bool nest) { return (nest ? 1 : 0) + place({at_ns, at_ns + 1}, false); }

 private:
  template <class Value>
  using MinHeap = std::priority_queue<Value, std::vector<Value>, std::greater<>>;
  std::vector<Ns> open_;
  MinHeap<std::pair<Ns, size_t>> busy_;
  MinHeap<size_t> free_;
};

class TrackLayout {
 public:
  TrackLayout(const Catalog& catalog, TrackSink& sink)
      : catalog_(catalog), sink_(sink), in_flight_([this](Ns at_ns, size_t level, int64_t bytes) {
          sink_.count(tracks_[level], at_ns, bytes);
        }) {}

  // The first group, whose name a viewer shows above everything else.
  void add_doubts(const Trust& trust) {
    if (trust.whole()) return;
    sink_.declare_group({kFirstMadeUpId, joined(doubt_sentences(trust), " "), false});
    // A group without a slice is not drawn.
    const Track& track = tracks_.emplace_back(Track{1, kFirstMadeUpId, kFirstMadeUpId + 1, 0, "Doubts"});
    sink_.declare_track(track);
    for (const Doubt& doubt : trust.doubts) sink_.event(track, {{}, name_of(doubt.kind), "doubt"});
  }

  void add(const Slice& slice) {
    LaneTracks& lane = lanes_[slice.lane];
    // It would be the innermost slice at its time, and take the flows of one that starts with it.
    const bool alone =
        sink_.binds_flows_by_time() && slice.time.length_ns() == 0 && slice.lane.kind != LaneKind::regions;
    const size_t row = alone ? lane.packer.place_alone(slice.time.start_ns, slice.lane.on_host())
                             : lane.packer.place(slice.time, slice.lane.on_host());
    while (lane.rows.size() <= row) lane.rows.push_back(&new_row(slice.lane, lane.rows.size()));
    describe(slice, *lane.rows[row]);
    sink_.event(*lane.rows[row], event_);
    const auto* transfer = slice.as<Transfer>();
    if (transfer == nullptr || transfer->kind == TransferKind::cache || transfer->bytes <= 0) return;
    if (lane.counter == nullptr) {
      lane.counter = &new_counter(slice.lane.device, lane_name(catalog_, slice.lane) + ": bytes in flight");
    }
    in_flight_.raise(lane.counter->id - 1, slice.time, transfer->bytes);
  }

  void add_memory(Ns at_ns, DeviceId device, TextId bank, int64_t bytes) {
    const Track*& counter = banks_[{device, bank}];
    if (counter == nullptr) {
      counter =
          &new_counter(device, (bank == TextId::none ? "Memory" : catalog_.text(bank)) + ": bytes in use");
    }
    sink_.count(*counter, at_ns, bytes);
  }

  void finish() { in_flight_.finish(); }

 private:
  struct LaneTracks {
    RowPacker packer;
    std::vector<const Track*> rows;
    const Track* counter = nullptr;
  };
  struct RecentCall {
    EventId id{};
    SiteId site{};
    const Track* track = nullptr;
    Ns start_ns = 0;
  };

  int32_t pid_of(const Lane& lane) {
    const auto [entry, added] = pids_.try_emplace({lane.process, lane.device});
    if (!added) return entry->second;
    const int64_t real = lane.process == ProcessId::none ? 0 : catalog_.processes[lane.process].pid;
    const bool usable = real > 0 && real < kFirstMadeUpId && real_pids_.insert(real).second;
    entry->second = usable ? static_cast<int32_t>(real) : kFirstMadeUpId + static_cast<int32_t>(pids_.size());
    sink_.declare_group({entry->second, group_name(catalog_, lane), lane.on_host()});
    return entry->second;
  }

  Track& new_track(const Lane& lane, std::string name, int32_t rank) {
    const auto id = static_cast<uint32_t>(tracks_.size() + 1);
    return tracks_.emplace_back(
        Track{id, pid_of(lane), kFirstMadeUpId + static_cast<int32_t>(id), rank, std::move(name)});
  }

  const Track& new_row(const Lane& lane, size_t row) {
    const std::string name = lane_name(catalog_, lane);
    const auto kind = static_cast<int32_t>(lane.kind);
    const int32_t position = kind * 10'000 + static_cast<int32_t>(number(lane.cu) % 10'000);
    Track& track = new_track(lane, row == 0 ? name : fmt::format("{} ({})", name, row + 1),
                             position * kRanksForLane + std::min<int32_t>(row, kRanksForLane - 1));
    const bool real = lane.kind == LaneKind::calls && row == 0 && number(lane.thread) < kFirstMadeUpId;
    if (real && lane.thread != ThreadId::none) track.tid = static_cast<int32_t>(number(lane.thread));
    sink_.declare_track(track);
    return track;
  }

  const Track& new_counter(DeviceId device, std::string name) {
    const Track& counter =
        new_track({LaneKind::cu, {}, {}, device}, std::move(name), std::numeric_limits<int32_t>::max());
    sink_.declare_counter(counter);
    return counter;
  }

  void note(const char* name, int64_t value) {
    if (known(value)) event_.annotations.push_back({name, value});
  }
  void note(const char* name, std::string_view value) {
    if (!value.empty()) event_.annotations.push_back({name, value});
  }
  void note_buffer(BufferId buffer) {
    if (buffer != BufferId::none) note("buffer_id", number(buffer));
  }
  void note_site(SiteId site) {
    const auto [entry, added] = sites_.try_emplace(site);
    if (added) entry->second = site_name(catalog_, site);
    note("source", entry->second);
  }

  void describe_call(const Call& call, const Track& track) {
    const CallRole role = catalog_.functions[call.function].role;
    event_.category = "call";
    event_.id = call.id;
    event_.asks = role == CallRole::transfer || role == CallRole::enqueue || role == CallRole::start;
    if (event_.asks)
      recent_[number(call.id) % recent_.size()] = {call.id, call.site, &track, event_.time.start_ns};
    note("id", number(call.id));
    note_site(call.site);
    if (call.count != 1) note("count", call.count);
    note("bytes", call.bytes);
    note_buffer(call.buffer);
    note("detail", catalog_.text(call.detail));
    if (call.status == Status::error) note("status", name_of(call.status));
  }

  void describe_operation(const Operation& operation) {
    event_.id = operation.id;
    note("id", number(operation.id));
    const RecentCall& call = recent_[number(operation.call) % recent_.size()];
    if (operation.call != EventId::none && call.id == operation.call) {
      event_.call = call.id;
      event_.call_track = call.track;
      event_.call_start_ns = call.start_ns;
      note_site(call.site);
    }
    const auto doubtful = [](Timing timing) { return timing == Timing::inferred || timing == Timing::bound; };
    if (doubtful(operation.start_timing)) note("start_timing", name_of(operation.start_timing));
    if (doubtful(operation.end_timing)) note("end_timing", name_of(operation.end_timing));
    if (operation.end_error_ns > 0) note("end_error_ns", operation.end_error_ns);
    if (operation.status == Status::error) note("status", name_of(operation.status));
  }

  void describe(const Slice& slice, const Track& track) {
    std::vector<Annotation> annotations = std::move(event_.annotations);
    annotations.clear();
    event_ = {slice.time, slice_name(catalog_, slice), "region", std::move(annotations)};
    if (const auto* call = slice.as<Call>()) {
      describe_call(*call, track);
    } else if (const auto* load = slice.as<XclbinLoad>()) {
      event_.category = "load";
      note("path", catalog_.text(load->path));
    } else if (const auto* transfer = slice.as<Transfer>()) {
      event_.category = "transfer";
      describe_operation(*transfer);
      note("bytes", transfer->bytes);
      note_buffer(transfer->buffer);
      note("bank", catalog_.text(transfer->bank));
      if (transfer->src_device != DeviceId::none) note("src_device_id", number(transfer->src_device));
    } else if (const auto* run = slice.as<Run>()) {
      event_.category = "run";
      describe_operation(*run);
      if (run->kind != RunKind::single) note("kind", name_of(run->kind));
    }
    if (slice.unfinished) note("status", "unfinished");
    if (slice.clipped) note("clipped", 1);
  }

  const Catalog& catalog_;
  TrackSink& sink_;
  Levels in_flight_;
  TrackEvent event_;
  std::deque<Track> tracks_;
  std::map<Lane, LaneTracks> lanes_;
  std::map<std::pair<DeviceId, TextId>, const Track*> banks_;
  std::map<std::pair<ProcessId, DeviceId>, int32_t> pids_;
  std::set<int64_t> real_pids_;
  std::map<SiteId, std::string> sites_;
  // A fixed number of calls wait for their operations, so that memory does not grow with the trace.
  std::vector<RecentCall> recent_ = std::vector<RecentCall>(1 << 17);
};

}  // namespace

void lay_out_tracks(const TraceReader& trace, const Trust& trust, const Selection& selection, Clock clock,
                    TrackSink& sink) {
  TrackLayout layout(trace.catalog(), sink);
  layout.add_doubts(trust);
  for_each_slice(trace, selection, clock, "Exporting", [&](const Slice& slice) { layout.add(slice); });
  layout.finish();
  if (clock == Clock::simulated) return;
  follow_memory(trace, selection, [&](auto... change) { layout.add_memory(change...); });
}

}  // namespace xferprof::timeline
