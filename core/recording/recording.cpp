#include "core/recording/recording.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <random>

#include "core/common/error.h"
#include "core/common/temporary_folder.h"
#include "core/common/text.h"
#include "core/common/units.h"
#include "core/journal/clock.h"
#include "core/journal/files.h"
#include "core/journal/layout.h"
#include "core/recording/attendants.h"
#include "core/recording/counter_fitter.h"
#include "core/recording/journal_folder.h"
#include "core/recording/journal_to_trace.h"
#include "core/recording/running_processes.h"

namespace xferprof {
namespace {

std::string this_host() {
  char name[256] = "";
  gethostname(name, sizeof name - 1);
  return name;
}

std::string expand_output(const std::string& pattern) {
  std::string path;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char code = pattern[i] == '%' && i + 1 < pattern.size() ? pattern[i + 1] : '\0';
    if (code == 'r') {
      const int rank = journal::mpi_rank();
      if (rank < 0)
        fail("{} has %r, but no MPI launcher has given this process a rank: start it under mpirun or srun",
             pattern);
      path += std::to_string(rank);
    } else if (code == 'h') {
      path += this_host();
    } else if (code == 'p') {
      path += std::to_string(getpid());
    } else {
      path += pattern[i];
      if (code != '%') continue;
    }
    ++i;
  }
  return path;
}

template <size_t kBytes>
void copy_text(char (&field)[kBytes], const std::string& text) {
  text.copy(field, kBytes - 1);
}

journal::Session* new_session_file(const std::string& folder) {
  const journal::File file((folder + "/session").c_str(), O_RDWR | O_CREAT | O_TRUNC);
  return static_cast<journal::Session*>(file ? file.reserve_and_map(sizeof(journal::Session)) : nullptr);
}

// Empty if nothing did.
std::string what_outlived(const std::string& journal, const std::vector<int>& left_behind) {
  const auto sentence = [](int pid) {
    return fmt::format("process {} ({}) was still running when the recording ended", pid,
                       name_of_process(pid));
  };
  if (!left_behind.empty())
    return sentence(left_behind.front()) +
           ": it went on in the background, and `xferprof run --wait` records it to its end";
  for (const int pid : live_processes(journal, false))
    if (pid != own_number_in_proc()) return sentence(pid);
  return "";
}

}  // namespace

// Making the journal's folder is what takes a name, so two recordings never share one.
void Recording::claim_output(const RecordingOptions& options) {
  for (int number = 1; options.output.empty(); ++number) {
    trace_path_ = number == 1 ? "xferprof.db" : fmt::format("xferprof.{}.db", number);
    if (struct stat ignored{}; lstat(trace_path_.c_str(), &ignored) == 0) continue;
    if (mkdir(journal_of(trace_path_).c_str(), 0700) == 0) return;
    if (errno != EEXIST)
      fail("cannot write {}: {}; -o names another place", trace_path_, std::strerror(errno));
  }
  trace_path_ = expand_output(options.output);
  const std::string journal = journal_of(trace_path_);
  if (holds_a_session(journal)) {
    if (const std::vector<int> pids = live_processes(journal, true); !pids.empty())
      fail("{} is being recorded by process {}: give another name (%r in it stands for the MPI rank)",
           trace_path_, pids.front());
    if (overwrite_ == Overwrite::no)
      fail(
          "an unfinished recording of {0} exists: `xferprof recover {0}` finishes it, and --force discards "
          "it",
          trace_path_);
  }
  const OutputFile check(trace_path_, overwrite_);
  if (overwrite_ == Overwrite::yes && access((journal + "/session").c_str(), F_OK) == 0)
    remove_journal(journal);
  if (overwrite_ == Overwrite::yes) rmdir(journal.c_str());
  if (mkdir(journal.c_str(), 0700) != 0) fail("cannot make {}: {}", journal, std::strerror(errno));
}

void Recording::create_session() {
  if ((session_ = new_session_file(journal_)) != nullptr) return;
  const int error = errno;
  remove_journal(journal_);
  if (error != ENODEV && error != ENOSYS && error != EINVAL && error != EOPNOTSUPP)
    fail("cannot write {}: {}", journal_, std::strerror(error));
  // The file system cannot map files, so the journal lives elsewhere.
  TemporaryFolder elsewhere("xferprof-journal-");
  if ((session_ = new_session_file(elsewhere.path())) == nullptr)
    fail("neither the output's file system nor {} can map files: TMPDIR names another place",
         elsewhere.path());
  elsewhere.keep();
  if (symlink(elsewhere.path().c_str(), journal_.c_str()) != 0) journal_ = elsewhere.path();
}

Recording::Recording(const RecordingOptions& options, const std::vector<std::string>& command,
                     const std::string& obstacle)
    : overwrite_(options.output.empty() ? Overwrite::no : options.overwrite),
      samples_(options.samples),
      stuck_after_ns_(options.stuck_after_ns) {
  std::optional<Calibration> calibration;
  if (!options.calibration.empty()) calibration = read_calibration(options.calibration);
  claim_output(options);
  absolute_path_ = std::filesystem::absolute(trace_path_);
  journal_ = journal_of(absolute_path_);
  create_session();
  trace_ = std::make_unique<LiveTrace>(journal_, absolute_path_, overwrite_, std::move(calibration));

  journal::Session& session = *session_;
  std::random_device random;
  session.version = journal::kVersion;
  session.id = uint64_t{random()} << 32 | random();
  session.hash_transfers = options.hash_transfers;
  session.driver_timestamps = options.driver_timestamps;
  session.max_bytes = options.max_bytes;
  session.keep_last_ns = options.keep_last_ns;
  session.replace_output = overwrite_ == Overwrite::yes;
  session.recorder_pid = getpid();
  session.recorder_start_ticks = journal::start_ticks_in();
  session.exit_status = -1;
  const std::string boot_id = journal::read_small_file("/proc/sys/kernel/random/boot_id");
  std::error_code ignored;
  copy_text(session.boot_id, boot_id.substr(0, boot_id.find('\n')));
  copy_text(session.host, this_host());
  copy_text(session.obstacle, obstacle);
  copy_text(session.working_folder, std::filesystem::current_path(ignored));
  session.omit_arguments = !options.keep_arguments;
  std::string words = command.at(0);
  for (size_t i = 1; options.keep_arguments && i < command.size(); ++i) words += " " + command[i];
  copy_text(session.command, words);
  if (const char* home = getenv("HOME")) copy_text(session.home_folder, home);
  session.delay_ns = options.delay_ns;
  session.epoch_ns = journal::read_clock_ns(CLOCK_REALTIME) + options.delay_ns;
  session.begin_ns = journal::now_ns() + options.delay_ns;
  session.end_ns = options.duration_ns != 0 ? session.begin_ns + options.duration_ns : journal::kNever;
  __atomic_store_n(&session.magic, journal::kSessionMagic, __ATOMIC_RELEASE);
}

Recording::~Recording() {
  // The child of a fork does not have the threads that this would wait for.
  if (session_ != nullptr && session_->recorder_pid != getpid()) std::ignore = attendants_.release();
  attendants_.reset();
  fitter_.reset();
  trace_.reset();
  if (session_ != nullptr) munmap(session_, sizeof *session_);
}

void Recording::expect_program() {
  attendants_ = std::make_unique<Attendants>(journal_, *session_, observe::Subject::next_program, samples_);
}

void Recording::observe_this_process() {
  attendants_ = std::make_unique<Attendants>(journal_, *session_, observe::Subject::this_process, samples_);
  attendants_->start(0, [](const std::string&) {});
}

void Recording::set_program(int pid, std::function<void(const std::string&)> tell) {
  session_->program_pid = pid;
  attendants_->start(stuck_after_ns_, std::move(tell));
  fitter_ = std::make_unique<CounterFitter>(session_->counter_fit);
  trace_->follow(*session_);
}

void Recording::discard() {
  attendants_.reset();
  remove_journal(journal_);
}

void Recording::finish(int exit_status, const std::vector<int>& left_behind) {
  session_->exit_status = exit_status;
  session_->finished_ns = journal::now_ns();
  // A process that outlives the program records no more.
  session_->end_ns = std::min(session_->end_ns.load(), session_->finished_ns);
  attendants_.reset();
  const bool was_launched = std::exchange(fitter_, nullptr) != nullptr;
  if (access((journal_ + "/session").c_str(), F_OK) != 0)
    fail(
        "no trace was written: {} was removed during the run, with all that had been recorded; {} came later",
        journal_of(trace_path_), format_count(static_cast<int64_t>(session_->lost_calls), "call"));
  const OnInterruption advice(
      OnInterruption::Action::say,
      fmt::format("xferprof: the records are kept: `xferprof recover {}` makes the trace\n",
                  printable(trace_path_)));
  try {
    const std::string outlived = what_outlived(journal_, left_behind);
    // A probe would disturb whatever still uses the device, and delay a user who has asked for the end.
    const bool may_probe = was_launched && exit_status == 0 && outlived.empty() && journal::mpi_rank() < 0;
    trace_->finish({"outlived", outlived}, may_probe ? Probing::if_worthwhile : Probing::no);
  } catch (const std::exception& error) {
    session_->recorder_start_ticks = 0;  // anyone may now recover it
    fail("{}. The records are kept{}: `xferprof recover {} [-o ELSEWHERE]` makes the trace", error.what(),
         session_->stop_cause != 0
             ? fmt::format(", but for {}",
                           format_count(static_cast<int64_t>(session_->lost_calls), "lost call"))
             : "",
         trace_path_);
  }
  remove_journal(journal_);
}

}  // namespace xferprof
