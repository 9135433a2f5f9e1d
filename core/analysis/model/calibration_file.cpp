// Stores a calibration: in a file of its own, and in a trace's trace_info.
#include "core/analysis/model/calibration.h"

#include <unistd.h>

#include <cstring>
#include <sstream>

#include "core/common/error.h"
#include "core/common/strings.h"
#include "core/common/text.h"

namespace xferprof {
namespace {

constexpr int kCalibrationId = 0x58465043;  // "XFPC"
constexpr int kCalibrationFormat = 1;

constexpr std::string_view kQuantityNames =
    "upload, download, both_ways, upload_call, download_call, dispatch, queued_dispatch, wake, "
    "run_after_transfer, transfer_after_run";
constexpr std::string_view kMemoryNames = "pinned, pageable";

template <class Code>
std::optional<Code> code_called(std::string_view names, std::string_view name) {
  for (unsigned at = 0; !code_name(names, at).empty(); ++at) {
    if (code_name(names, at) == name) return static_cast<Code>(at);
  }
  return std::nullopt;
}

// False if its figures cannot be right. What a later version added is passed over.
bool add_measurement(std::string_view quantity, std::string_view memory, Measurement row, Calibration& to) {
  constexpr int64_t kAbsurd = int64_t{1} << 42;
  const auto what = code_called<Quantity>(kQuantityNames, quantity);
  const auto where = code_called<HostMemory>(kMemoryNames, memory);
  if (!what || !where) return true;
  row.quantity = *what;
  row.memory = *where;
  to.measurements.push_back(row);
  const bool moves_bytes = *what < Quantity::dispatch;
  return (moves_bytes ? row.bytes > 0 && row.bytes < kAbsurd : row.bytes == 0) &&
         row.low_ns >= (moves_bytes ? 1 : 0) && row.low_ns <= row.median_ns && row.median_ns <= row.high_ns &&
         row.high_ns < kAbsurd;
}

bool is_complete(const Calibration& calibration) {
  return !calibration.names.empty() && calibration.api != Api::unknown &&
         !calibration.of(Quantity::upload).empty() && !calibration.of(Quantity::download).empty();
}

Api api_called(std::string_view name) {
  return code_called<Api>(kCodeNames<Api>, name).value_or(Api::unknown);
}

}  // namespace

std::string_view name_of(Quantity quantity) {
  return code_name(kQuantityNames, static_cast<unsigned>(quantity));
}
std::string_view name_of(HostMemory memory) { return code_name(kMemoryNames, static_cast<unsigned>(memory)); }

FileKind calibration_kind() {
  FileKind kind = trace_kind();
  kind.name = "an xferprof calibration";
  kind.recognises = [](std::string_view head) {
    constexpr size_t kApplicationIdAt = 68;  // in SQLite's header
    return begins_with(head, "SQLite format 3") && head.size() > kApplicationIdAt &&
           begins_with(head.substr(kApplicationIdAt), "XFPC");
  };
  return kind;
}

void write_calibration(const Calibration& calibration, OutputFile output) {
  {
    const Database file(output.temporary_path(), Database::Mode::write, output.path());
    file.execute(fmt::format(
        "pragma journal_mode = off; pragma application_id = {}; pragma user_version = {}; begin;"
        "create table device (name text, api text);"
        "create table measurements (quantity text, memory text, bytes int, low_ns int, median_ns int, "
        "high_ns int)",
        kCalibrationId, kCalibrationFormat));
    Statement device(file, "insert into device values (?, ?)");
    for (const std::string& name : calibration.names) {
      device.bind_text(0, name);
      device.bind_text(1, name_of(calibration.api));
      device.step();
    }
    Statement row(file, "insert into measurements values (?, ?, ?, ?, ?, ?)");
    for (const Measurement& each : calibration.measurements) {
      row.bind_text(0, name_of(each.quantity));
      row.bind_text(1, name_of(each.memory));
      int column = 2;
      for (const int64_t figure : {each.bytes, each.low_ns, each.median_ns, each.high_ns})
        row.bind(column++, figure);
      row.step();
    }
    file.execute("commit");
  }
  output.commit();
}

Calibration read_calibration(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) fail("cannot read the calibration {}: {}", path, std::strerror(errno));
  if (const std::string head = head_of_file(path); !calibration_kind().recognises(head)) {
    fail("{} is {} an xferprof calibration: `xferprof calibrate -o CARD.db` makes one", path,
         trace_kind().recognises(head) ? "a trace, not" : "not");
  }
  const Database file(path, Database::Mode::read, path);
  if (file.scalar("pragma user_version") > kCalibrationFormat)
    fail("{} is from a later xferprof: upgrade to read it, or calibrate again", path);
  // A view in the place of a table would run a stranger's SQL.
  bool sound = file.scalar(
                   "select count(*) from sqlite_master where name in ('device', 'measurements') and "
                   "type = 'table' and rootpage > 0") == 2;
  Calibration calibration;
  if (sound) {
    for (Statement row(file, "select name, api from device"); row.step();) {
      calibration.names.push_back(valid_utf8(row.text(0)));
      calibration.api = api_called(row.text(1));
    }
    Statement row(file, "select quantity, memory, bytes, low_ns, median_ns, high_ns from measurements");
    while (sound && row.step()) {
      sound = add_measurement(row.text(0), row.text(1),
                              {{}, {}, row.integer(2), row.integer(3), row.integer(4), row.integer(5)},
                              calibration);
    }
  }
  if (!sound || !is_complete(calibration)) fail("the calibration {} is damaged: calibrate again", path);
  return calibration;
}

std::optional<std::string> attach_calibration(const Calibration& calibration, Catalog& catalog) {
  std::optional<std::string> own;
  std::string others;
  for (const Device& device : catalog.devices) {
    const std::string& name = catalog.text(device.name);
    if (calibration.is_of(catalog, device.id) || (!own && !device.is_timed())) own = name;
    others += (others.empty() ? "" : ", ") + (name.empty() ? "a device with no name" : name);
  }
  if (!own) {
    return fmt::format("it is of another device: it measured {}, and the trace has {}",
                       calibration.names.front(), others.empty() ? "none" : others);
  }
  std::string text(name_of(calibration.api));
  for (const Measurement& each : calibration.measurements) {
    text += fmt::format("\n{} {} {} {} {} {}", name_of(each.quantity), name_of(each.memory), each.bytes,
                        each.low_ns, each.median_ns, each.high_ns);
  }
  catalog.info["calibration"] = text;
  catalog.info["calibrated_device"] = *own;
  // For the view `runs`, which picks one by how the run was timed and whether it was queued.
  const auto tell = [&](const char* key, Quantity quantity, Api api) {
    const std::vector<Measurement> found = calibration.of(quantity);
    catalog.info.erase(key);
    if (calibration.api == api && !found.empty()) catalog.info[key] = std::to_string(found[0].median_ns);
  };
  tell("calibrated_dispatch_ns", Quantity::dispatch, Api::xrt);
  tell("calibrated_queued_dispatch_ns", Quantity::queued_dispatch, Api::xrt);
  tell("calibrated_timed_dispatch_ns", Quantity::dispatch, Api::opencl);
  return std::nullopt;
}

std::optional<Calibration> calibration_in(const Catalog& catalog) {
  if (catalog.info.count("calibration") == 0) return std::nullopt;
  std::istringstream text(catalog.info_text("calibration"));
  std::string api;
  text >> api;
  Calibration calibration = {{catalog.info_text("calibrated_device")}, api_called(api)};
  bool sound = true;
  Measurement row;
  for (std::string quantity, memory;
       sound && text >> quantity >> memory >> row.bytes >> row.low_ns >> row.median_ns >> row.high_ns;)
    sound = add_measurement(quantity, memory, row, calibration);
  if (!sound || !text.eof() || !is_complete(calibration))
    fail("the calibration in the trace is damaged: --calibration gives it another");
  return calibration;
}

TraceReader calibrated(const TraceReader& trace, const std::string& path) {
  if (path.empty()) return trace;
  Catalog catalog = trace.catalog();
  if (const auto why_not = attach_calibration(read_calibration(path), catalog))
    fail("cannot use the calibration {}: {}", path, *why_not);
  return {trace.database(), std::move(catalog)};
}

}  // namespace xferprof
