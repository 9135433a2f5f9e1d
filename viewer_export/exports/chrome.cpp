// Chrome's trace-event JSON, with the top-level keys that Kineto writes.
#include <fmt/core.h>

#include <iterator>
#include <nlohmann/json.hpp>
#include <ostream>
#include <unordered_map>

#include "core/common/strings.h"
#include "viewer_export/exports/tracks.h"
#include "viewer_export/exports/writers.h"
#include "viewer_export/wording/trust_words.h"

namespace xferprof::timeline {
namespace {

class ChromeSink : public TrackSink {
 public:
  explicit ChromeSink(std::ostream& out) : out_(out) {}

  bool binds_flows_by_time() const override { return true; }

  void declare_group(const TrackGroup& group) override {
    metadata("process_name", {0, group.pid}, {"name", group.name});
    metadata("process_sort_index", {0, group.pid}, {"sort_index", group.pid});
  }

  void declare_track(const Track& track) override {
    metadata("thread_name", track, {"name", track.name});
    metadata("thread_sort_index", track, {"sort_index", track.rank});
  }

  void declare_counter(const Track& /*counter*/) override {}

  void event(const Track& track, const TrackEvent& event) override {
    open('X', event.name, track, event.time.start_ns);
    microseconds("dur", event.time.length_ns());
    append(R"(,"cat":"{}")", event.category);
    close(event.annotations);
    if (event.call_track == nullptr) return;
    open('s', "asks", *event.call_track, event.call_start_ns);
    append(R"(,"cat":"xferprof","id":{})", number(event.id));
    close({});
    open('f', "asks", track, event.time.start_ns);
    append(R"(,"cat":"xferprof","id":{},"bp":"e")", number(event.id));
    close({});
  }

  void count(const Track& counter, Ns at_ns, int64_t bytes) override {
    open('C', counter.name, counter, at_ns);
    close({{"bytes", bytes}});
  }

 private:
  template <class... Args>
  void append(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(line_), format, std::forward<Args>(args)...);
  }

  // A few names recur millions of times, so each is escaped once.
  void append_string(std::string_view text) {
    const auto [entry, added] = escaped_.try_emplace(std::string(text));
    if (added) entry->second = nlohmann::json(text).dump();
    line_ += entry->second;
  }

  // From integers, so that no nanosecond is rounded away.
  void microseconds(const char* key, Ns ns) {
    append(R"(,"{}":{}{}.{:03})", key, ns < 0 ? "-" : "", std::abs(ns) / 1000, std::abs(ns) % 1000);
  }

  void open(char phase, std::string_view name, const Track& track, Ns at_ns) {
    line_ = line_.empty() ? "\n" : ",\n";
    append(R"({{"ph":"{}","pid":{},"tid":{},"name":)", phase, track.pid, track.tid);
    append_string(name);
    microseconds("ts", at_ns);
  }

  void close(const std::vector<Annotation>& annotations) {
    for (const Annotation& note : annotations) {
      append(R"({}"{}":)", &note == annotations.data() ? R"(,"args":{)" : ",", note.name);
      if (const auto* text = std::get_if<std::string_view>(&note.value)) {
        append_string(*text);
      } else {
        append("{}", std::get<int64_t>(note.value));
      }
    }
    line_ += annotations.empty() ? "}" : "}}";
    out_ << line_;
  }

  void metadata(const char* name, const Track& track, const Annotation& value) {
    open('M', name, track, 0);
    close({value});
  }

  std::ostream& out_;
  std::string line_;
  std::unordered_map<std::string, std::string> escaped_;
};

}  // namespace

bool is_our_chrome(std::string_view head) {
  return begins_with(head, R"({"schemaVersion":1,"displayTimeUnit":"ns",)");
}

void write_chrome(const TraceReader& trace, const Trust& trust, const Selection& selection, Clock clock,
                  std::ostream& out) {
  out << R"({"schemaVersion":1,"displayTimeUnit":"ns",)";
  out << R"("trust":)" << trust_document(trust) << ",";
  const int64_t epoch_ns = trace.catalog().info_number("epoch");
  if (clock == Clock::wall && known(epoch_ns)) out << fmt::format(R"("baseTimeNanoseconds":{},)", epoch_ns);
  out << R"("traceEvents":[)";
  ChromeSink sink(out);
  lay_out_tracks(trace, trust, selection, clock, sink);
  out << "\n]}\n";
}

}  // namespace xferprof::timeline
