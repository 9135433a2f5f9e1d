// What `xferprof calibrate` measured of a device: its file, and how it goes along with a trace.
#pragma once

#include "core/common/output_file.h"
#include "core/store/reader.h"

namespace xferprof {

enum class Quantity : uint8_t {
  upload,
  download,
  both_ways,      // until an upload and a download, asked for together, have both ended
  upload_call,    // for how long a call that asks not to block still holds its thread
  download_call,  // the same
  dispatch,       // a run with no work
  queued_dispatch,
  wake,                // from a run's end until the wait for it returns
  run_after_transfer,  // on one queue, from the end of a command to the start of the next, which stood ready
  transfer_after_run,
};
std::string_view name_of(Quantity quantity);

// Pinned memory is the runtime's own, which the device reaches directly. Pageable memory is the host's.
enum class HostMemory : uint8_t { pinned, pageable };
std::string_view name_of(HostMemory memory);

// The quartiles of many repetitions.
struct Measurement {
  Quantity quantity{};
  HostMemory memory{};
  int64_t bytes = 0;
  Ns low_ns = 0;
  Ns median_ns = 0;
  Ns high_ns = 0;
};

struct Calibration {
  std::vector<std::string> names;  // of the device; XRT's own API and its OpenCL each have one
  Api api{};                       // with OpenCL the device timed each command, and with XRT the host did
  std::vector<Measurement> measurements;

  // In order of size.
  std::vector<Measurement> of(Quantity quantity, HostMemory memory = {}) const;
  // Those of one direction; of pinned memory, if the other was not measured.
  std::vector<Measurement> sizes_of(Direction direction, HostMemory memory) const;
  // The median time of such a transfer: on the line between the nearest sizes, or on from the last two.
  double transfer_ns(Direction direction, HostMemory memory, int64_t bytes) const;
  bool is_of(const Catalog& catalog, DeviceId device) const;
};

FileKind calibration_kind();
void write_calibration(const Calibration& calibration, OutputFile output);
// Throws Error, naming the file, if it is missing, no calibration or damaged.
Calibration read_calibration(const std::string& path);

// Puts it into trace_info, in the place of any other. Says why not if none of the devices is its own. An
// emulated device stands for any card.
std::optional<std::string> attach_calibration(const Calibration& calibration, Catalog& catalog);
std::optional<Calibration> calibration_in(const Catalog& catalog);

// The trace with the calibration in that file; as it is if `path` is empty. Throws Error.
TraceReader calibrated(const TraceReader& trace, const std::string& path);

}  // namespace xferprof
