// Reads the bursts and stalls that the monitors put into Vitis' traces.
#pragma once

#include <unordered_map>

#include "core/import/csv_reader.h"
#include "core/import/kernel_records.h"

namespace xferprof {

// Takes the line of timeline_trace.csv if it is a burst or a stall.
bool read_timeline_kernel_event(CsvReader& csv, KernelRecords& records);

// Those of device_trace_N.csv, which lie on rows within the group of their CU.
class SectionedKernelEvents {
 public:
  explicit SectionedKernelEvents(KernelRecords& records) : records_(records) {}

  // Give it every line of STRUCTURE. `cu` is the last whose group began.
  void read_structure(CsvReader& csv, const std::string& cu);
  // A line on one of its rows. An event without an end is dropped.
  void read_event(int64_t row, int64_t id, int64_t opener, Ns time_ns);
  bool has_row(int64_t row) const { return rows_.count(row) > 0; }

 private:
  KernelRecords& records_;
  std::string port_;  // whose group is open
  std::unordered_map<int64_t, std::vector<Interval>*> rows_;
  std::unordered_map<int64_t, Ns> starts_ns_;  // by id, of the events that are open
};

}  // namespace xferprof
