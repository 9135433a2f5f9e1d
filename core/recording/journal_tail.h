// The part of a journal from some time on, with what that part needs of all before it.
//
// With --keep-last, the recorder moves such a cut along behind the program. It writes what it must keep to
// the file `kept`, which it replaces at once, and only then removes the segments before the cut. So a kill at
// any moment leaves a journal that can be read from its last cut.
#pragma once

#include "core/journal/files.h"
#include "core/recording/lasting_records.h"

namespace xferprof {

// Its failures are std::runtime_error.
class JournalTail {
 public:
  // The cut is where the recorder last put it, or at the beginning.
  explicit JournalTail(std::string journal);

  // Moves the cut on, to a time on the journal's clock that is in the past.
  void advance(int64_t cut_ns);
  // For the recorder: removes what lies before the cut, unless somebody is reading it.
  void drop_passed(journal::Session& session);
  // Fills an empty folder with an ordinary journal that begins at the cut.
  void copy_to(const std::string& folder);

  // Of the journal's last record. It reads all that follow the cut.
  int64_t last_time_ns();

  struct OpenInProcess {
    std::string names_path;
    OpenWork work;
  };
  // At the cut, in processes that have not exited.
  std::vector<OpenInProcess> open_work() const;

 private:
  struct Stream {
    journal::StreamReader reader;
    ThreadContext context;
  };
  struct Process {
    LastingRecords lasting;
    std::map<std::string, Stream> streams;  // by their files' names
  };

  std::string path_of(const std::string& name) const { return journal_ + "/" + name; }
  Stream& stream(const std::string& name, uint64_t from_bytes = 0);
  void load();
  void save() const;
  void look_again();
  bool is_over(const std::string& token, const Process& process) const;

  std::string journal_;
  int64_t cut_ns_ = INT64_MIN;
  std::map<std::string, Process> processes_;  // by token; the recorder's observations count as one
};

// While this lives, the recorder removes nothing from the journal.
class JournalHold {
 public:
  explicit JournalHold(const std::string& journal);

 private:
  journal::File file_;
};

}  // namespace xferprof
