#include "core/recording/journal_tail.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <queue>

#include "core/common/error.h"
#include "core/journal/writer.h"
#include "core/recording/running_processes.h"

namespace xferprof {
namespace {

namespace fs = std::filesystem;

constexpr char kKeptFile[] = "kept";

std::string token_of(const std::string& file_name) { return file_name.substr(0, file_name.find('.')); }

// A file of records that is written at one go.
class PlainStream {
 public:
  explicit PlainStream(std::string path)
      : path_(std::move(path)), session_(std::make_unique<journal::Session>()) {
    session_->end_ns = journal::kNever;
    writer_ = std::make_unique<journal::Writer>(path_, *session_);
  }

  journal::Writer& writer() { return *writer_; }
  RecordSink sink() {
    return [this](const journal::Head& record) { writer_->copy(record); };
  }
  void copy_rest_of(journal::StreamReader reader) {
    while (const journal::Head* record = reader.next()) writer_->copy(*record);
  }
  void check() const {
    if (session_->stop_cause != 0) fail("cannot write {}: {}", path_, std::strerror(session_->stop_cause));
  }

 private:
  std::string path_;
  std::unique_ptr<journal::Session> session_;  // only to hear of a failure
  std::unique_ptr<journal::Writer> writer_;
};

}  // namespace

JournalHold::JournalHold(const std::string& journal) : file_((journal + "/session").c_str(), O_RDONLY) {
  // Where there are no locks, reading may fail and can be tried again.
  if (file_) flock(file_.descriptor(), LOCK_SH);
}

JournalTail::JournalTail(std::string journal) : journal_(std::move(journal)) {
  if (access(path_of(kKeptFile).c_str(), F_OK) == 0) load();
}

JournalTail::Stream& JournalTail::stream(const std::string& name, uint64_t from_bytes) {
  std::map<std::string, Stream>& streams = processes_[token_of(name)].streams;
  const auto found = streams.find(name);
  if (found != streams.end()) return found->second;
  return streams.emplace(name, Stream{journal::StreamReader(path_of(name), from_bytes), {}}).first->second;
}

void JournalTail::load() {
  journal::StreamReader reader(path_of(kKeptFile));
  Process* process = nullptr;
  ThreadContext of_no_stream;
  ThreadContext* context = &of_no_stream;
  while (const journal::Head* head = reader.next()) {
    const auto* cut = head->type == journal::Type::cut ? journal::record_as<journal::Cut>(*head) : nullptr;
    if (cut != nullptr) {
      const std::string name = fs::path(journal::text_of(*cut)).filename();
      cut_ns_ = head->time_ns;
      process = &processes_[token_of(name)];
      // The files of a process that was over may have gone since.
      const bool is_stream = (head->flags & journal::Cut::kOfProcess) == 0 && fs::exists(path_of(name));
      context = is_stream ? &stream(name, cut->read_bytes).context : &(of_no_stream = {});
    } else if (process != nullptr) {
      process->lasting.take(*context, *head);
    }
  }
  if (reader.damaged()) fail("{} is damaged", path_of(kKeptFile));
}

void JournalTail::save() const {
  const std::string fresh = path_of(kKeptFile) + ".new";
  unlink(fresh.c_str());
  PlainStream file(fresh);
  for (const auto& [token, process] : processes_) {
    file.writer().write(journal::Cut{journal::at(cut_ns_, 0, journal::Cut::kOfProcess)}, token);
    process.lasting.retell(file.sink());
    for (const auto& [name, each] : process.streams) {
      file.writer().write(journal::Cut{journal::at(cut_ns_), each.reader.read_bytes()}, name);
      each.context.retell(file.sink());
    }
  }
  file.check();
  fs::rename(fresh, path_of(kKeptFile));
}

void JournalTail::look_again() {
  for (auto process = processes_.begin(); process != processes_.end();) {
    const auto& streams = process->second.streams;
    const bool gone = streams.empty() || !fs::exists(path_of(streams.begin()->first));
    process = gone ? processes_.erase(process) : std::next(process);
  }
  for (const journal::ProcessFiles& files : journal::list_processes(journal_)) {
    for (const std::string& path : files.events) {
      if (!files.names.empty()) stream(fs::path(path).filename()).reader.refresh();
    }
  }
  if (fs::exists(path_of(journal::kObservedFile))) stream(journal::kObservedFile).reader.refresh();
}

void JournalTail::advance(int64_t cut_ns) {
  look_again();
  cut_ns_ = std::max(cut_ns_, cut_ns);
  struct Next {
    const journal::Head* record;
    Stream* stream;
    bool operator<(const Next& other) const { return record->time_ns > other.record->time_ns; }
  };
  for (auto& [token, process] : processes_) {
    std::priority_queue<Next> earliest;
    for (auto& [name, each] : process.streams) {
      if (const journal::Head* record = each.reader.next()) earliest.push({record, &each});
    }
    while (!earliest.empty()) {
      Next next = earliest.top();
      earliest.pop();
      const int64_t until_ns = earliest.empty() ? cut_ns_ : std::min(cut_ns_, earliest.top().record->time_ns);
      for (; next.record != nullptr && next.record->time_ns <= until_ns;
           next.record = next.stream->reader.next())
        process.lasting.take(next.stream->context, *next.record);
      if (next.record == nullptr) continue;
      next.record->time_ns > cut_ns_ ? next.stream->reader.put_back(*next.record) : earliest.push(next);
    }
  }
}

bool JournalTail::is_over(const std::string& token, const Process& process) const {
  const auto is_read = [](const auto& entry) { return entry.second.reader.unread_bytes() == 0; };
  return process.lasting.has_exited() &&
         std::all_of(process.streams.begin(), process.streams.end(), is_read) &&
         !is_running(std::atoi(token.c_str() + token.find('-') + 1));
}

void JournalTail::drop_passed(journal::Session& session) {
  const journal::File lock(path_of("session").c_str(), O_RDWR);
  if (!lock || (flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)) return;
  // Without its names a process is no longer read, so they go first.
  std::multimap<bool, fs::path, std::greater<>> passed;
  for (const fs::directory_entry& entry : fs::directory_iterator(journal_)) {
    const std::string name = entry.path().filename();
    const auto process = processes_.find(token_of(name));
    if (process == processes_.end()) continue;
    const auto of = process->second.streams.find(entry.path().stem());
    const bool is_passed_segment = of != process->second.streams.end() && of->first != name &&
                                   std::strtoull(entry.path().extension().c_str() + 1, nullptr, 10) <
                                       of->second.reader.read_bytes() / journal::kSegmentBytes;
    if (is_passed_segment || is_over(process->first, process->second))
      passed.emplace(entry.path().extension() == ".names", entry.path());
  }
  if (passed.empty()) return;
  save();
  for (const auto& [first, path] : passed) {
    session.used_bytes -= std::min<uint64_t>(fs::file_size(path), session.used_bytes);
    fs::remove(path);
  }
}

void JournalTail::copy_to(const std::string& folder) {
  look_again();
  const auto session = journal::read_session(journal_);
  const auto copy_whole = [&](const std::string& name) {
    if (!fs::exists(path_of(name))) return;
    PlainStream file(folder + "/" + name);
    file.copy_rest_of(journal::StreamReader(path_of(name)));
    file.check();
  };
  uint64_t all_bytes = 1;
  uint64_t copied_bytes = 0;
  for (const auto& [token, process] : processes_) {
    const bool observed = token == journal::kObservedFile;
    for (const auto& [name, each] : process.streams) {
      PlainStream file(fmt::format("{}/{}", folder, name));
      observed ? process.lasting.retell(file.sink()) : each.context.retell(file.sink());
      file.copy_rest_of(each.reader);
      file.check();
      copied_bytes += each.reader.unread_bytes();
      all_bytes += each.reader.unread_bytes() + each.reader.read_bytes();
    }
    copy_whole(observed ? journal::kStacksFile : token + ".names");
    if (observed) continue;
    PlainStream file(fmt::format("{}/{}.kept.events", folder, token));
    process.lasting.retell(file.sink());
    file.check();
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(journal_)) {
    if (entry.path().extension() == ".xclbin") fs::copy_file(entry.path(), folder / entry.path().filename());
  }
  session->keep_last_ns = 0;
  if (cut_ns_ > session->begin_ns) {
    session->dropped_ns = cut_ns_ - session->begin_ns;
    session->begin_ns = cut_ns_;
    session->epoch_ns += session->dropped_ns;
    session->first_uses_ns = 0;
    session->logging_ns =
        static_cast<int64_t>(static_cast<double>(session->logging_ns) * static_cast<double>(copied_bytes) /
                             static_cast<double>(all_bytes));
  }
  const journal::File file((folder + "/session").c_str(), O_WRONLY | O_CREAT);
  if (!file || !file.write_at(session.get(), sizeof *session, 0))
    fail("cannot write {}: {}", folder, std::strerror(errno));
}

std::vector<JournalTail::OpenInProcess> JournalTail::open_work() const {
  std::vector<OpenInProcess> open;
  for (const auto& [token, process] : processes_) {
    if (process.lasting.has_exited()) continue;
    const std::string names_path = path_of(token + ".names");
    for (const OpenWork& work : process.lasting.open_operations()) open.push_back({names_path, work});
    for (const auto& [name, each] : process.streams) {
      if (each.context.calls.empty()) continue;
      const journal::Sync& call = each.context.calls.front();
      open.push_back({names_path, {OpenWork::Kind::call, call.head.time_ns, {call.head, call.site}, {}}});
    }
  }
  return open;
}

int64_t JournalTail::last_time_ns() {
  look_again();
  int64_t last_ns = cut_ns_;
  for (const auto& [token, process] : processes_) {
    for (const auto& [name, each] : process.streams) {
      journal::StreamReader reader = each.reader;
      while (const journal::Head* record = reader.next()) last_ns = std::max(last_ns, record->time_ns);
    }
  }
  return last_ns;
}

}  // namespace xferprof
