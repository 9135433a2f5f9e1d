// A trace's small tables, which readers and the writer keep in memory.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "core/store/codes.h"
#include "core/store/ids.h"

namespace xferprof {

struct Process {
  ProcessId id{};
  TextId host{};
  TextId command{};
  int64_t pid = kUnknown;
  int64_t rank = kUnknown;
  int64_t exit_status = kUnknown;
};

struct Device {
  DeviceId id{};
  TextId name{};
  TextId host{};
  TextId pci_address{};
  int64_t index = kUnknown;  // the runtime's number for it on its host
  DeviceMode mode{};
  bool shared_memory = false;  // host and kernels use the same memory, as on Zynq

  // Whether the wall clock measures its performance, and not an emulator's.
  bool is_timed() const { return mode == DeviceMode::hw; }
  // Whether a simulator runs its kernels, on a clock of its own.
  bool is_simulated() const { return mode == DeviceMode::hw_emu; }
};

struct ComputeUnit {
  CuId id{};
  DeviceId device{};
  TextId xclbin_uuid{};
  TextId kernel{};
  TextId name{};
  TextId protocol{};  // ap_ctrl_hs, ap_ctrl_chain, ap_ctrl_none, ...
};

// A set is the members that share its id.
struct CuSetMember {
  CuSetId set{};
  CuId cu{};
};

// An AXI stream from one CU to another.
struct Stream {
  CuId from{};
  CuId to{};
};

struct XclbinLoad {
  DeviceId device{};
  TextId xclbin_uuid{};
  TextId path{};
  Ns start_ns = kUnknown;  // both unknown if it was loaded before the recording began
  Ns end_ns = kUnknown;
};

struct Queue {
  QueueId id{};
  DeviceId device{};
  bool in_order = true;
};

// What a call called. One name may stand here with several roles, as a blocking and a non-blocking write.
struct Function {
  FunctionId id{};
  TextId name{};
  Api api{};
  CallRole role{};
};

// One of the user's frames. A call's site is the innermost, so a line has a site for each way of reaching it.
// `function` is the frame's function, or else its module and offset.
struct Site {
  SiteId id{};
  TextId file{};
  TextId function{};
  int64_t line = kUnknown;
  SiteId outer{};        // the user's next frame outwards; always a lower id
  bool sampled = false;  // it is a frame of samples, and not of calls
};

// A kernel's buffer argument.
struct Parameter {
  ParameterId id{};
  TextId name{};
  int64_t index = kUnknown;
  Access access{};
  AccessSource access_source{};
};

struct Diagnostic {
  Severity severity{};
  std::string kind;
  int64_t count = 1;
  std::string message;
};

// Derived when the trace is finalised.
struct OverlapRow {
  DeviceId device{};
  Ns span_ns = kUnknown;
  Ns transfer_ns = kUnknown;
  Ns compute_ns = kUnknown;
  Ns overlap_ns = kUnknown;
  Ns exposed_ns = kUnknown;
  Ns idle_ns = kUnknown;
  std::optional<double> hidden_fraction;
  std::optional<double> hidden_fraction_min;
  std::optional<double> hidden_fraction_max;
  std::optional<double> overlap_efficiency;
  TextId reason{};
};

[[noreturn]] void fail_dangling_id();

// Rows whose id is their position, counted from 1.
template <class Row>
class IdTable : public std::vector<Row> {
 public:
  using Id = decltype(Row::id);

  // Gives the row the next id.
  Id add(Row row) {
    row.id = static_cast<Id>(this->size() + 1);
    this->push_back(row);
    return row.id;
  }
  // Both throw Error for `none`, or an id that a damaged trace made up.
  const Row& operator[](Id id) const { return this->data()[position(id)]; }
  Row& operator[](Id id) { return this->data()[position(id)]; }

 private:
  size_t position(Id id) const {
    if (number(id) - 1 >= this->size()) fail_dangling_id();
    return number(id) - 1;
  }
};

class Catalog {
 public:
  // Texts are valid UTF-8, but may hold control characters. The empty text is `none`.
  TextId intern(std::string_view text);
  const std::string& text(TextId id) const;
  const std::vector<std::string>& texts() const { return texts_; }
  // Every row that has this id shows the new text.
  void replace_text(TextId id, std::string text);

  // Each gives the same id for the same arguments.
  FunctionId intern_function(std::string_view name, Api api, CallRole role);
  SiteId intern_site(const Site& site);
  CuSetId intern_cu_set(const std::vector<CuId>& cus);
  std::vector<CuId> cus_in(CuSetId set) const;

  // Adds to the count of an equal diagnostic, if there is one.
  void diagnose(Severity severity, std::string_view kind, std::string_view message, int64_t count = 1);
  bool has_diagnostic(std::string_view kind) const;

  // An entry of `info` that holds an integer; kUnknown if there is none.
  int64_t info_number(const std::string& key) const;
  // Empty if there is none.
  std::string info_text(const std::string& key) const;

  // trace_info: version, clock, epoch (Unix ns of time 0), origin, duration_ns (of the whole recording), ...
  std::map<std::string, std::string> info;
  // Private results kept from finalising, by name.
  std::map<std::string, std::string> cache;
  IdTable<Process> processes;
  IdTable<Device> devices;
  IdTable<ComputeUnit> compute_units;
  IdTable<Queue> queues;
  IdTable<Function> functions;
  IdTable<Site> sites;
  IdTable<Parameter> parameters;
  std::vector<CuSetMember> cu_set_members;  // in order of set
  std::vector<Stream> streams;
  std::vector<XclbinLoad> xclbin_loads;
  std::vector<Diagnostic> diagnostics;
  std::vector<OverlapRow> overlap;

 private:
  std::vector<std::string> texts_;
  std::unordered_map<std::string, TextId> text_ids_;
  std::map<std::tuple<TextId, int64_t, TextId, SiteId, bool>, SiteId> site_ids_;
};

// Whether a device of the trace ran in hw_emu.
bool is_hardware_emulation(const Catalog& catalog);

}  // namespace xferprof
