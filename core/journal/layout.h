// The files of a journal. Its folder holds:
//   session         one Session, shared by every process of the recording
//   TOKEN.names     a process's names; TOKEN is the time at which it began to record, and its pid
//   TOKEN.N.events  what its threads did
//   UUID.xclbin     an xclbin without its bitstream
//   observed        the threads' states and samples, as the recorder sees them
//   stacks          the names for those
//   kept            what is still needed of the records that were dropped
// With keep_last_ns, the log of a stream S lies in the segments S.0, S.1, ..., of which the old are removed.
#pragma once

#include <atomic>
#include <climits>
#include <cstdint>
#include <string>

#include "core/journal/clock.h"
#include "core/journal/escapes.h"

namespace xferprof::journal {

inline constexpr uint32_t kVersion = 1;
inline constexpr uint64_t kSessionMagic = 0x31'73'73'65'73'70'66'78;    // "xfpsess1"
inline constexpr uint64_t kStreamMagic = 0x31'6d'72'74'73'70'66'78;     // "xfpstrm1"
inline constexpr uint64_t kSegmentedMagic = 0x31'6d'67'65'73'70'66'78;  // "xfpsegm1"
inline constexpr uint64_t kSegmentBytes = uint64_t{1} << 20;
inline constexpr char kObservedFile[] = "observed";
inline constexpr char kStacksFile[] = "stacks";
// Names the journal's folder to the capture library.
inline constexpr char kFolderVariable[] = "XFERPROF_JOURNAL";
// The folder that PYTHONPATH must hold, should a script replace that variable.
inline constexpr char kPythonHooksVariable[] = "XFERPROF_PYTHON_HOOKS";
inline constexpr char kLibraryName[] = "libxferprof_capture.so";
// Without it AddressSanitizer refuses to start unless it is the first library, though ours defines nothing
// that it does.
inline constexpr char kAsanOption[] = "verify_asan_link_order=0";
inline constexpr int64_t kNever = INT64_MAX;

// Why a recording ended before its program did, if not for an errno.
inline constexpr int32_t kStoppedAtSizeLimit = -1;

// How the recorder learns of the threads' states: not at all, from the kernel at each change, or by asking.
enum class Observing : uint32_t { none, switches, polls };

struct alignas(8) Session {
  uint64_t magic;
  uint32_t version;
  uint32_t hash_transfers;
  uint64_t id;         // random; the finished trace repeats it
  int64_t begin_ns;    // calls are recorded from here, the trace's time 0
  int64_t epoch_ns;    // Unix time at begin_ns
  uint64_t max_bytes;  // 0 for no limit
  std::atomic<int64_t> end_ns;
  std::atomic<uint64_t> used_bytes;
  std::atomic<uint64_t> lost_calls;
  std::atomic<int32_t> stop_cause;       // an errno or kStoppedAtSizeLimit, if the recording was cut short
  std::atomic<uint32_t> processes;       // that loaded the capture library
  std::atomic<uint32_t> runtime_loaded;  // by any of them
  int32_t recorder_pid;                  // the process that will build the trace
  uint64_t recorder_start_ticks;
  int64_t finished_ns;  // when the program ended; 0 until then
  int32_t program_pid;
  int32_t exit_status;  // of the program; -1 until known
  uint32_t replace_output;
  uint32_t driver_timestamps;
  char boot_id[40];
  char host[72];
  char obstacle[256];  // what is known at launch to prevent capture
  char working_folder[1024];
  char command[2048];
  // The first release's session ends here. Read from its journals, the later fields are zero.
  uint32_t omit_arguments;  // a command is the program's name alone
  char home_folder[252];
  Escapes escapes;
  std::atomic<uint32_t> no_opencl_platform;  // a process asked for them, and the loader had found none
  uint32_t unused;
  int64_t delay_ns;  // from the program's start to begin_ns
  CounterFit counter_fit;
  // What the hosts' threads have spent on moving their rings to their logs.
  std::atomic<int64_t> logging_ns;
  // And on what is done once: making their files, and unwinding each chain of callers.
  std::atomic<int64_t> first_uses_ns;
  int64_t keep_last_ns;  // 0 to keep all
  int64_t dropped_ns;    // in a copy of a journal's last part: by how much begin_ns was moved
  Observing observing;
  int32_t sampling_error;            // the errno with which the kernel refused samples
  int32_t python_sampling_error;     // the same for Python's stacks; ENOTSUP for an unknown interpreter
  uint32_t observations_lost;        // how often the recorder fell behind the kernel
  std::atomic<int64_t> observed_ns;  // the threads' states are known up to here

  // Ends the whole recording at `now_ns`: with one thread's records missing, later figures would be wrong.
  void cut_short(int32_t cause, int64_t now_ns);
  // Counts towards max_bytes, and cuts the recording short beyond it.
  void spend(uint64_t bytes);
};
inline constexpr int64_t kShortestSessionBytes = 3560;
static_assert(sizeof(Session) == 12128 && std::atomic<int64_t>::is_always_lock_free);

// A stream of records. Its file is this header, a ring that is mapped, and the log. The writer moves a full
// ring to the log's end, so the records are the log's first `logged_bytes` and then the ring's start.
struct alignas(8) StreamHeader {
  uint64_t magic;
  uint32_t version;
  uint32_t log_offset_bytes;
  std::atomic<uint64_t> logged_bytes;
  std::atomic<uint64_t> written_bytes;  // stored last: a record counts once this covers it
};
static_assert(sizeof(StreamHeader) == 32);

// Maps the session of a journal, for good. Returns null and sets errno on failure.
Session* map_session(const std::string& folder);
// Puts private, zeroed memory in a mapping's place: its file is let go, and late writers do no harm.
void detach_mapping(void* address, size_t bytes);

// The file that holds this byte of a segmented log. It does not allocate; false if the name is too long.
bool name_segment(const char* stream_path, uint64_t offset_bytes, char (&segment_path)[PATH_MAX]);

std::string xclbin_file_name(const uint8_t (&uuid)[16]);
// When a process began, which tells it from others of that pid; 0 if it is gone or a zombie. It does not
// allocate. In a pid namespace /proc may know this process by another number than getpid(), but as "self".
uint64_t start_ticks_in(const char* stat_path = "/proc/self/stat");
// What the MPI launcher has told this process; -1 if none has.
int32_t mpi_rank();

}  // namespace xferprof::journal
