// Perfetto's native format: a stream of TracePacket messages with track events.
#include <ostream>
#include <protozero/pbf_writer.hpp>

#include "core/common/strings.h"
#include "viewer_export/exports/tracks.h"
#include "viewer_export/exports/writers.h"

namespace xferprof::timeline {
namespace {

// Field numbers and values of Perfetto's protos, by message.
namespace pb {
constexpr uint32_t kPacket = 1;
namespace packet {
constexpr uint32_t kTimestamp = 8, kSequence = 10, kTrackEvent = 11, kTrackDescriptor = 60;
}
namespace track {
constexpr uint32_t kUuid = 1, kName = 2, kProcess = 3, kParent = 5, kCounter = 8, kChildOrdering = 11,
                   kRank = 12;
constexpr int32_t kExplicitOrder = 3;
}  // namespace track
namespace process {
constexpr uint32_t kPid = 1, kName = 6;
}
namespace counter {
constexpr uint32_t kUnit = 3;
constexpr int32_t kBytes = 3;
}  // namespace counter
namespace event {
constexpr uint32_t kAnnotation = 4, kType = 9, kTrack = 11, kCategory = 22, kName = 23, kValue = 30,
                   kFlow = 47, kEndingFlow = 48;
constexpr int32_t kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4;
}  // namespace event
namespace annotation {
constexpr uint32_t kInteger = 4, kString = 6, kName = 10;
}
}  // namespace pb

// Perfetto chains the slices that share a flow, each to the one before. For arrows that fan out, a call must
// begin a flow for each of its operations, and so know their number before it has met them.
class Flows {
 public:
  Flows(const TraceReader& trace, const Selection& selection) {
    const auto count = [&](const Operation& operation) {
      const size_t call = number(operation.call);
      if (call >= unclaimed_.size()) unclaimed_.resize(call + 1);
      if (unclaimed_[call] != UINT16_MAX) ++unclaimed_[call];
    };
    trace.for_each<Transfer>(selection, Order::stored, count);
    trace.for_each<Run>(selection, Order::stored, count);
  }

  uint16_t count_of(EventId call) const {
    return number(call) < unclaimed_.size() ? unclaimed_[number(call)] : 0;
  }
  static uint64_t id(EventId call, uint16_t position) { return uint64_t{number(call)} << 16 | position; }
  // One of the call's, for an operation to end; there must be one left.
  uint64_t claim(EventId call) { return id(call, --unclaimed_[number(call)]); }

 private:
  std::vector<uint16_t> unclaimed_;  // by call
};

class PerfettoSink : public TrackSink {
 public:
  PerfettoSink(std::ostream& out, Flows flows) : out_(out), flows_(std::move(flows)) {}

  void declare_group(const TrackGroup& group) override {
    packet(kUnknown, pb::packet::kTrackDescriptor, [&](Message& descriptor) {
      descriptor.add_uint64(pb::track::kUuid, group_uuid(group.pid));
      if (group.on_host) {
        Message process(descriptor, pb::track::kProcess);
        process.add_int32(pb::process::kPid, group.pid);
        process.add_string(pb::process::kName, group.name);
      } else {
        descriptor.add_string(pb::track::kName, group.name);
        descriptor.add_enum(pb::track::kChildOrdering, pb::track::kExplicitOrder);
      }
    });
  }

  void declare_track(const Track& track) override {
    packet(kUnknown, pb::packet::kTrackDescriptor, [&](Message& descriptor) { describe(descriptor, track); });
  }

  void declare_counter(const Track& counter) override {
    packet(kUnknown, pb::packet::kTrackDescriptor, [&](Message& descriptor) {
      describe(descriptor, counter);
      Message(descriptor, pb::track::kCounter).add_enum(pb::counter::kUnit, pb::counter::kBytes);
    });
  }

  void event(const Track& track, const TrackEvent& event) override {
    const bool instant = event.time.length_ns() == 0;
    track_event(event.time.start_ns, track, instant ? pb::event::kInstant : pb::event::kBegin,
                [&](Message& begin) {
                  begin.add_string(pb::event::kCategory, event.category);
                  begin.add_string(pb::event::kName, event.name.data(), event.name.size());
                  for (const Annotation& note : event.annotations) annotate(begin, note);
                  for (uint16_t i = 0; event.asks && i < flows_.count_of(event.id); ++i)
                    begin.add_fixed64(pb::event::kFlow, Flows::id(event.id, i));
                  if (event.call != EventId::none && flows_.count_of(event.call) != 0)
                    begin.add_fixed64(pb::event::kEndingFlow, flows_.claim(event.call));
                });
    if (!instant) track_event(event.time.end_ns, track, pb::event::kEnd, [](Message&) {});
  }

  void count(const Track& counter, Ns at_ns, int64_t bytes) override {
    track_event(at_ns, counter, pb::event::kCounter,
                [&](Message& event) { event.add_int64(pb::event::kValue, bytes); });
  }

 private:
  using Message = protozero::pbf_writer;

  static uint64_t group_uuid(int32_t pid) { return (uint64_t{1} << 32) + static_cast<uint64_t>(pid); }

  static void describe(Message& descriptor, const Track& track) {
    descriptor.add_uint64(pb::track::kUuid, track.id);
    descriptor.add_uint64(pb::track::kParent, group_uuid(track.pid));
    descriptor.add_string(pb::track::kName, track.name);
    descriptor.add_int32(pb::track::kRank, track.rank);
  }

  static void annotate(Message& event, const Annotation& note) {
    Message annotation(event, pb::event::kAnnotation);
    annotation.add_string(pb::annotation::kName, note.name);
    if (const auto* text = std::get_if<std::string_view>(&note.value)) {
      annotation.add_string(pb::annotation::kString, text->data(), text->size());
    } else {
      annotation.add_int64(pb::annotation::kInteger, std::get<int64_t>(note.value));
    }
  }

  template <class Fill>
  void track_event(Ns at_ns, const Track& track, int32_t type, Fill fill) {
    packet(at_ns, pb::packet::kTrackEvent, [&](Message& event) {
      event.add_enum(pb::event::kType, type);
      event.add_uint64(pb::event::kTrack, track.id);
      fill(event);
    });
  }

  template <class Fill>
  void packet(Ns at_ns, uint32_t field, Fill fill) {
    bytes_.clear();
    {
      Message trace(bytes_);
      Message packet(trace, pb::kPacket);
      if (known(at_ns)) packet.add_uint64(pb::packet::kTimestamp, std::max<Ns>(at_ns, 0));
      packet.add_uint32(pb::packet::kSequence, 1);
      Message body(packet, field);
      fill(body);
    }
    out_ << bytes_;
  }

  std::ostream& out_;
  Flows flows_;
  std::string bytes_;
};

}  // namespace

bool is_our_perfetto(std::string_view head) {
  // A packet, and a track's descriptor on our one sequence.
  return begins_with(head, "\x0a") && contains_text(head, "\x50\x01\xe2\x03");
}

void write_perfetto(const TraceReader& trace, const Trust& trust, const Selection& selection, Clock clock,
                    std::ostream& out) {
  PerfettoSink sink(out, Flows(trace, selection));
  lay_out_tracks(trace, trust, selection, clock, sink);
  // Perfetto takes a file of no bytes for a broken one.
  if (out.tellp() == 0) sink.declare_group({1, "Nothing was recorded", false});
}

}  // namespace xferprof::timeline
