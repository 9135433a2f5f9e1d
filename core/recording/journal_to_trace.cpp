#include "core/recording/journal_to_trace.h"

#include <sched.h>

#include <filesystem>

#include "core/analysis/finalise.h"
#include "core/common/temporary_folder.h"
#include "core/recording/journal_tail.h"
#include "core/recording/running_processes.h"
#include "core/recording/simulator_log.h"

namespace xferprof {
namespace {

constexpr Ns kRoundNs = 50'000'000;
// A thread notes the time a moment before it writes the record, and may lose its processor in between.
constexpr Ns kLagNs = 200'000'000;
// A smaller journal is ingested in a few hundredths of a second.
constexpr uint64_t kFewestBytesToFollow = uint64_t{4} << 20;
// The trace must not take the room that the journal needs.
constexpr uintmax_t kRoomToLeaveBytes = uintmax_t{4} << 30;

}  // namespace

JournalToTrace::JournalToTrace(const std::string& journal, OutputFile output)
    : journal_(journal), writer_(std::move(output), "captured"), ingest_(journal, writer_) {}

void JournalToTrace::finish(const RecordingState& state, Probing probing,
                            const std::optional<Calibration>& calibration) {
  ingest_.finish({[&](const journal::Session& session, Ns duration_ns) {
                    return exact_simulated_runs(session, duration_ns, writer_.catalog());
                  },
                  driver_costs_on(*journal::read_session(journal_), probing)});
  add_simulators_totals(*journal::read_session(journal_), writer_);
  if (!state.message.empty()) writer_.catalog().diagnose(Severity::warning, state.kind, state.message);
  if (const auto why_not = calibration ? attach_calibration(*calibration, writer_.catalog()) : std::nullopt)
    writer_.catalog().diagnose(Severity::warning, "calibration", "the calibration was not used: " + *why_not);
  finalise(writer_);
  writer_.commit();
}

void build_trace(const std::string& journal, OutputFile output, const RecordingState& state, Probing probing,
                 const std::optional<Calibration>& calibration) {
  const Ns kept_ns = journal::read_session(journal)->keep_last_ns;
  if (kept_ns == 0) return JournalToTrace(journal, std::move(output)).finish(state, probing, calibration);
  std::unique_ptr<JournalTail> tail;
  build_last_part(journal, tail, kept_ns, std::move(output), state, probing, calibration);
}

void build_last_part(const std::string& journal, std::unique_ptr<JournalTail>& tail, Ns length_ns,
                     OutputFile output, const RecordingState& state, Probing probing,
                     const std::optional<Calibration>& calibration) {
  const TemporaryFolder copy("xferprof-tail-");
  {
    const JournalHold hold(journal);
    const auto session = journal::read_session(journal);
    if (tail == nullptr) tail = std::make_unique<JournalTail>(journal);
    const int64_t end_ns = session->finished_ns != 0               ? session->finished_ns
                           : live_processes(journal, true).empty() ? tail->last_time_ns()
                                                                   : journal::now_ns();
    if (session->keep_last_ns > 0) length_ns = std::min(length_ns, session->keep_last_ns);
    tail->advance(std::max(session->begin_ns, std::min<int64_t>(end_ns, session->end_ns)) - length_ns);
    tail->copy_to(copy.path());
  }
  JournalToTrace(copy.path(), std::move(output)).finish(state, probing, calibration);
}

void LiveTrace::follow(const journal::Session& session) {
  // A journal that lies elsewhere cannot hold the trace meanwhile, and --max-size says that room is short.
  std::error_code ignored;
  if (journal_.rfind(trace_path_, 0) != 0 || std::filesystem::is_symlink(journal_, ignored) ||
      session.max_bytes != 0 || session.keep_last_ns != 0)
    return;
  thread_.start([this, &session] {
    while (session.used_bytes < kFewestBytesToFollow)
      if (!thread_.sleep(kRoundNs)) return;
    if (const sched_param idle{}; sched_setscheduler(0, SCHED_IDLE, &idle) != 0) return;
    try {
      keep_up();
    } catch (const std::exception&) {
      begun_.reset();
    }
  });
}

void LiveTrace::keep_up() {
  const auto has_room = [&] { return std::filesystem::space(journal_).available > kRoomToLeaveBytes; };
  constexpr int kStepsPerLookAtRoom = 4096;
  int steps = 0;
  while (has_room()) {
    // Within the journal's folder it is out of the program's sight, and goes with that after a kill.
    if (begun_ == nullptr)
      begun_ = std::make_unique<JournalToTrace>(
          journal_, OutputFile(trace_path_, overwrite_, trace_kind(), journal_ + "/trace"));
    begun_->ingest().catch_up(journal::now_ns() - kLagNs, [&] {
      return thread_.is_stopping() || (++steps % kStepsPerLookAtRoom == 0 && !has_room());
    });
    if (!thread_.sleep(kRoundNs)) return;
  }
  begun_.reset();
}

void LiveTrace::finish(const RecordingState& state, Probing probing) {
  thread_.stop();
  try {
    if (const auto begun = std::move(begun_)) return begun->finish(state, probing, calibration_);
  } catch (const ingest::JournalIngest::TooEarly&) {
    // The journal has it all.
  }
  build_trace(journal_, OutputFile(trace_path_, overwrite_), state, probing, calibration_);
}

}  // namespace xferprof
