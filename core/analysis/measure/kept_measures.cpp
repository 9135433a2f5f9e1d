// Keeps the measures of a whole trace in it, so that a report need not read ten million rows again.
#include <sstream>

#include "core/analysis/measure/measures.h"

namespace xferprof {
namespace {

// Change the name whenever a field or its meaning changes: a trace without the entry is measured anew.
constexpr const char* kMeasuresEntry = "measures 8";
constexpr size_t kLongestKeptList = 1 << 16;

// Writes values to a stream or reads them back, so that the fields are listed once.
template <class Stream>
class Archive {
 public:
  explicit Archive(Stream& stream) : stream_(stream) {
    stream.imbue(std::locale::classic());
    stream.precision(17);
  }

  template <class... Fields>
  void operator()(Fields&... fields) {
    (pass(fields), ...);
  }

  void pass(Measures& m) {
    (*this)(m.recording, m.span, m.devices, m.calls, m.ranks, m.pending, m.failed, m.stuck_wait, m.phases,
            m.phase_splits, m.uneven_runs, m.host);
  }

 private:
  static constexpr bool kReads = std::is_same_v<Stream, std::istringstream>;

  void pass(Interval& i) { (*this)(i.start_ns, i.end_ns); }
  void pass(Traffic& t) {
    (*this)(t.kind, t.direction, t.bank, t.count, t.bytes, t.busy_ns, t.median_ns, t.unsure_ns);
  }
  void pass(LinkFit& f) { (*this)(f.direction, f.latency_ns, f.bytes_per_second); }
  void pass(IdleSite& s) { (*this)(s.total_ns, s.longest, s.call); }
  void pass(IdleShare& s) { (*this)(s.total_ns, s.sites); }
  void pass(Phase& p) {
    (*this)(p.kind, p.time, p.region, p.process, p.next_call, p.work, p.ids.first, p.ids.last, p.runs,
            p.transfers, p.long_events);
    if (p.kind > PhaseKind::ending) stream_.setstate(std::ios::failbit);
  }
  void pass(RunBlock& b) { (*this)(b.time, b.runs, b.median_ns); }
  void pass(UnevenRuns& u) {
    (*this)(u.device, u.kernel, u.blocks, u.pause_ns, u.paused_runs, u.paused_median_ns, u.other_median_ns);
  }
  void pass(StackTime& s) { (*this)(s.stack, s.exposed_ns, s.total_ns); }
  void pass(RegionTime& r) { (*this)(r.name, r.exposed_ns, r.waiting_ns); }
  void pass(HostTime& h) {
    (*this)(h.work_ns, h.preempted_ns, h.gc_ns, h.exposed_samples, h.stacks, h.regions);
  }
  void pass(Sketch& s) { (*this)(s.window, s.upload, s.compute, s.download); }
  void pass(CallTotal& c) { (*this)(c.count, c.total_ns); }
  void pass(RankUse& r) { (*this)(r.process, r.mpi_ns, r.run_ns, r.transfer_ns); }
  void pass(TimeSplit& s) {
    (*this)(s.compute_ns, s.exposed_transfer_ns, s.stream_ns, s.cache_ns, s.unrecorded_ns, s.stuck_ns,
            s.unseen_ns, s.setup_ns, s.mpi_ns, s.profiler_ns, s.waiting_ns, s.host_ns, s.hidden_transfer_ns);
  }
  void pass(UnitUse& u) {
    (*this)(u.cu, u.kernel, u.runs, u.spacing_runs, u.continuous_runs, u.continuous_iterations,
            u.continuous_ns, u.unseen_runs, u.unfinished_runs, u.busy_ns, u.median_ns, u.sim_busy_ns,
            u.free_running, u.linked, u.idle_ns);
  }
  void pass(OverlapRow& o) {
    (*this)(o.device, o.span_ns, o.transfer_ns, o.compute_ns, o.overlap_ns, o.exposed_ns, o.idle_ns,
            o.hidden_fraction, o.hidden_fraction_min, o.hidden_fraction_max, o.overlap_efficiency);
  }
  void pass(DeviceMeasures& d) {
    (*this)(d.overlap, d.reason, d.link_ns, d.running_ns, d.unrecorded_ns, d.span, d.cache_ns, d.stream_ns,
            d.copy_ns, d.unsure_compute_ns, d.directions, d.banks, d.fits, d.units, d.idle, d.sketch,
            d.unfinished, d.failed, d.processes, d.unobserved_buffers);
  }

  void pass(std::optional<double>& fraction) {
    double value = fraction.value_or(-1);
    pass(value);
    fraction = value < 0 ? std::nullopt : std::optional(value);
  }
  template <class T, size_t kSize>
  void pass(std::array<T, kSize>& items) {
    for (T& item : items) pass(item);
  }
  template <class T>
  void pass(std::vector<T>& items) {
    size_t size = items.size();
    pass(size);
    if (size > kLongestKeptList) stream_.setstate(std::ios::failbit);
    for (size_t at = 0; at < size && stream_; ++at) pass(kReads ? items.emplace_back() : items[at]);
  }
  template <class Scalar>
  void pass(Scalar& field) {
    if constexpr (std::is_enum_v<Scalar>) {
      auto value = static_cast<uint32_t>(field);
      exchange(value);
      field = static_cast<Scalar>(value);
    } else {
      exchange(field);
    }
    if constexpr (std::is_same_v<Scalar, int64_t>) {
      // A damaged entry must not make later sums overflow.
      if (known(field) && std::abs(field) > int64_t{1} << 58) stream_.setstate(std::ios::failbit);
    }
  }

  template <class Value>
  void exchange(Value&& value) {
    if constexpr (kReads) {
      stream_ >> value;
    } else {
      stream_ << value << ' ';
    }
  }

  Stream& stream_;
};

}  // namespace

void keep_measures(const Measures& measures, Catalog& catalog) {
  std::ostringstream text;
  Measures copy = measures;
  Archive(text).pass(copy);
  if (text) catalog.cache[kMeasuresEntry] = text.str();
}

std::optional<Measures> kept_measures(const Catalog& catalog) {
  const auto kept = catalog.cache.find(kMeasuresEntry);
  if (kept == catalog.cache.end()) return std::nullopt;
  std::istringstream text(kept->second);
  Measures measures;
  Archive(text).pass(measures);
  if (!text || measures.phases.size() != measures.phase_splits.size()) return std::nullopt;
  return measures;
}

Measures measures_of(const TraceReader& trace, const Selection& selection) {
  std::optional<Measures> kept = selection.whole() ? kept_measures(trace.catalog()) : std::nullopt;
  if (!kept) return measure(trace, selection);
  trace.for_each<HostWait>({}, Order::stored, [&](const HostWait& wait) {
    if (known(wait.start_ns) && known(wait.end_ns)) kept->host_waits.append({wait.start_ns, wait.end_ns});
  });
  return std::move(*kept);
}

}  // namespace xferprof
