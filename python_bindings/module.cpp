// xferprof._core: the C++ libraries as Python sees them. The package beside it gives them their public form.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <filesystem>
#include <mutex>
#include <set>
#include <sstream>

#include "core/analysis/query/query.h"
#include "core/common/error.h"
#include "core/common/output_folder.h"
#include "core/common/strings.h"
#include "core/common/temporary_folder.h"
#include "core/common/units.h"
#include "core/common/version.h"
#include "core/open_trace/open_trace.h"
#include "core/recording/capture_environment.h"
#include "core/recording/journal_to_trace.h"
#include "core/recording/recording.h"
#include "core/store/redaction.h"
#include "core/store/schema.h"
#include "core/target/read_target.h"
#include "viewer_export/buffer.h"
#include "viewer_export/check.h"
#include "viewer_export/diff.h"
#include "viewer_export/export.h"
#include "viewer_export/page.h"
#include "viewer_export/prediction.h"
#include "viewer_export/report.h"
#include "viewer_export/wording/trust_words.h"

namespace py = pybind11;

namespace xferprof {
namespace {

using OptionValues = std::vector<std::pair<std::string, std::string>>;

Overwrite overwrite_if(bool force) { return force ? Overwrite::yes : Overwrite::no; }

Changes changes_of(const OptionValues& options) {
  Changes changes;
  for (const auto& [name, value] : options) changes.add(name, value);
  return changes;
}

std::vector<std::string> absolute_paths(std::vector<std::string> paths) {
  for (std::string& path : paths) path = path.empty() ? "" : std::filesystem::absolute(path).string();
  return paths;
}

Cell cell_of(const py::handle value) {
  if (value.is_none()) return {};
  if (py::isinstance<py::str>(value)) return value.cast<std::string>();
  if (py::isinstance<py::bytes>(value)) return Blob{value.cast<std::string>()};
  if (PyIndex_Check(value.ptr()) != 0)
    return py::int_(py::reinterpret_borrow<py::object>(value)).cast<int64_t>();
  if (py::hasattr(value, "__float__")) return value.cast<double>();
  throw py::type_error("a query's parameter must be None, a number, a str or bytes");
}

py::object object_of(const Cell& cell) {
  if (const auto* integer = std::get_if<int64_t>(&cell)) return py::int_(*integer);
  if (const auto* real = std::get_if<double>(&cell)) return py::float_(*real);
  if (const auto* text = std::get_if<std::string>(&cell)) return py::str(*text);
  if (const auto* blob = std::get_if<Blob>(&cell)) return py::bytes(blob->bytes);
  return py::none();
}

// A trace with a selection. It has a connection of its own, which one thread uses at a time.
class PythonTrace {
 public:
  PythonTrace(const std::string& path, SelectionOptions selection, const TargetOptions& target)
      : inputs_(absolute_paths({path, target.smaller, target.board, target.link_from})),
        trace_(calibrated(open_trace(path), selection.calibration)),
        options_(std::move(selection)),
        selection_(select(trace_, options_)),
        target_(read_target(target)) {
    if (!options_.calibration.empty()) target_.options.emplace_back("calibration", options_.calibration);
  }

  // For what leaves as a file or is saved with a notebook.
  PythonTrace redacted() const {
    const Redaction redaction(trace_.catalog());
    PythonTrace copy = *this;
    copy.trace_ = with_doubts(redaction.apply(trace_));
    copy.target_ = xferprof::redacted(target_, redaction);
    return copy;
  }

  Summary summary() {
    const std::lock_guard locked(*mutex_);
    return summarise(trace_, selection_, target_);
  }

  std::string trust() {
    const std::lock_guard locked(*mutex_);
    return trust_document(trust_with_disturbance(trace_));
  }

  std::string buffer(const std::string& name, const std::string& format) {
    const std::lock_guard locked(*mutex_);
    std::ostringstream out;
    write_buffer_report(trace_, name, selection_, parse_report_format(format), out);
    return out.str();
  }

  std::string page(const std::string& name, bool for_notebook, bool source, PythonTrace* other,
                   const std::string& other_name) {
    const auto locks = lock_all({this, other != nullptr ? other : this});
    PageOptions options = page_options(name, for_notebook);
    options.source = source;
    if (other != nullptr) options.compared = {&other->trace_, other_name, other->options_, other->target_};
    return page_html(trace_, options_, options);
  }

  // For a notebook: the trace beside its prediction, which must not be declined.
  std::string prediction_page(const std::string& name, const OptionValues& values, const std::string& phase) {
    const std::lock_guard locked(*mutex_);
    const TemporaryFolder folder("xferprof-prediction");
    const std::string path = folder.path() + "/predicted.db";
    whatif(trace_, select(trace_, in_phase(phase)), changes_of(values), OutputFile(path, Overwrite::no),
           target_);
    const TraceReader predicted(path);
    PageOptions options = page_options(name, true);
    options.compared = {&predicted, "predicted.db"};
    return page_html(trace_, in_phase(phase), options);
  }

  void export_to(const std::string& path, const std::string& format, const std::string& time,
                 const std::string& waveform, bool force) {
    const std::lock_guard locked(*mutex_);
    refuse_inputs(path, inputs_);
    if (format == "html") {
      PageOptions options{std::filesystem::path(inputs_.front()).filename()};
      options.target = target_;
      save_page(trace_, options_, options, path, overwrite_if(force));
    } else {
      export_trace(trace_, options_, {format, time, target_, waveform}, path, overwrite_if(force));
    }
  }

  // As text and as JSON.
  std::pair<std::string, std::string> predict(const OptionValues& options, const std::string& phase,
                                              const std::string& output_path, bool force) {
    const Changes changes = changes_of(options);
    std::optional<OutputFile> output;
    if (!output_path.empty()) output.emplace(new_trace_file(output_path, overwrite_if(force), inputs_));
    const std::lock_guard locked(*mutex_);
    const Prediction prediction =
        whatif(trace_, select(trace_, in_phase(phase)), changes, std::move(output), target_);
    return {prediction_text(prediction, Voice::python), prediction_json(prediction, Voice::python)};
  }

  // Passes the rows to `take` in lists of `batch_rows`, and returns the columns' names.
  std::vector<std::string> query(const std::string& sql, const py::list& positional, const py::dict& named,
                                 size_t batch_rows, const py::function& take,
                                 const std::map<std::string, PythonTrace*>& others) {
    QueryOptions options{{}, {}, selection_, [] { return PyErr_CheckSignals() != 0; }};
    for (const py::handle value : positional) options.positional.push_back(cell_of(value));
    for (const auto& [name, value] : named) options.named[name.cast<std::string>()] = cell_of(value);
    std::vector<const PythonTrace*> traces = {this};
    for (const auto& [name, other] : others) {
      if (other->mutex_ == mutex_) fail("'{}' is the trace that is being asked: open it a second time", name);
      options.others.push_back({name, &other->trace_, other->selection_});
      traces.push_back(other);
    }
    std::vector<std::unique_lock<std::mutex>> locks;
    {
      const py::gil_scoped_release released;
      locks = lock_all(traces);
    }
    try {
      Query running(trace_, sql, options);
      py::list rows;
      while (const std::vector<Cell>* cells = running.next()) {
        py::tuple row(cells->size());
        for (size_t i = 0; i < cells->size(); ++i) row[i] = object_of((*cells)[i]);
        rows.append(row);
        if (rows.size() == batch_rows) take(std::exchange(rows, py::list()));
      }
      take(rows);
      return running.columns();
    } catch (const Error&) {
      if (PyErr_Occurred() != nullptr) throw py::error_already_set();  // it was interrupted
      throw;
    }
  }

 private:
  // In order of address, so that two threads cannot each wait for the other's trace.
  static std::vector<std::unique_lock<std::mutex>> lock_all(const std::vector<const PythonTrace*>& traces) {
    std::set<std::mutex*> mutexes;
    for (const PythonTrace* trace : traces) mutexes.insert(trace->mutex_.get());
    std::vector<std::unique_lock<std::mutex>> locks;
    locks.reserve(mutexes.size());
    for (std::mutex* mutex : mutexes) locks.emplace_back(*mutex);
    return locks;
  }

  SelectionOptions in_phase(const std::string& phase) const {
    SelectionOptions wanted = options_;
    if (!phase.empty()) wanted.phase = phase;
    return wanted;
  }

  PageOptions page_options(const std::string& name, bool for_notebook) const {
    PageOptions options{name};
    options.voice = for_notebook ? Voice::python : Voice::shell;
    options.target = target_;
    if (for_notebook) options.most_intervals = 200'000;  // about 2 MB, as the page is saved with the notebook
    return options;
  }

  std::vector<std::string> inputs_;  // the trace, and the target's files
  TraceReader trace_;
  SelectionOptions options_;
  Selection selection_;
  Target target_;
  std::shared_ptr<std::mutex> mutex_ = std::make_shared<std::mutex>();  // copies share the connection
};

// Calls `write` with each view's name and the file to fill.
void write_parquet_folder(const std::string& path, bool force, const py::function& write) {
  const FileKind kind = {"a Parquet file", [](std::string_view head) { return begins_with(head, "PAR1"); }};
  OutputFolder folder(path, overwrite_if(force));
  std::map<std::string, std::string> files;
  for (const PublicView& view : public_views())
    files[view.name] = folder.add(view.name + ".parquet", kind).temporary_path();
  for (const auto& [view, file] : files) write(view, py::bytes(file));
  folder.commit();
}

void bind_reading(py::module_& module) {
  using Unlocked = py::call_guard<py::gil_scoped_release>;
  py::class_<SelectionOptions>(module, "Selection")
      .def(py::init<std::string, std::string, std::string, std::string, std::string, std::vector<std::string>,
                    std::string, std::string>(),
           py::kw_only(), py::arg("start"), py::arg("end"), py::arg("range"), py::arg("device"),
           py::arg("phase"), py::arg("skip"), py::arg("calibration"), py::arg("last"));
  py::class_<TargetOptions>(module, "Target")
      .def(py::init<std::string, std::string, std::string, std::string, std::string>(), py::kw_only(),
           py::arg("scale"), py::arg("smaller"), py::arg("board"), py::arg("link_rate"),
           py::arg("link_from"));
  py::class_<PythonTrace>(module, "Trace")
      .def(py::init<const std::string&, SelectionOptions, const TargetOptions&>())
      .def(
          "report",
          [](PythonTrace& trace, const std::string& format) {
            return report(trace.summary(), parse_report_format(format), Voice::python);
          },
          Unlocked())
      .def(
          "diff",
          [](PythonTrace& before, PythonTrace& after, const std::string& format) {
            return diff(before.summary(), after.summary(), parse_report_format(format));
          },
          Unlocked())
      .def(
          "check",
          [](PythonTrace& trace, const std::vector<std::string>& requirements, PythonTrace* other,
             const std::string& other_name, const std::string& max_regression) {
            std::optional<Baseline> baseline;
            if (other != nullptr) baseline = {other_name, other->summary(), max_regression};
            const CheckResult result = check(trace.summary(), requirements, baseline);
            return std::pair(result.passed, result.text);
          },
          Unlocked())
      .def("redacted", &PythonTrace::redacted)
      .def("trust", &PythonTrace::trust, Unlocked())
      .def("buffer", &PythonTrace::buffer, Unlocked())
      .def("page", &PythonTrace::page, Unlocked())
      .def("prediction_page", &PythonTrace::prediction_page, Unlocked())
      .def("export", &PythonTrace::export_to, Unlocked())
      .def("predict", &PythonTrace::predict, Unlocked())
      .def("query", &PythonTrace::query);
  module.def("write_parquet_folder", write_parquet_folder);
  module.def("change_options", [] {
    std::map<std::string, std::string> help;
    for (const ChangeOption& option : change_options())
      help[option.name] = say({std::string("option.") + option.name});
    return help;
  });
  module.def("named_query", [](const std::string& name) { return named_query(name).sql; });
  module.def("views", [] {
    std::vector<std::string> names;
    for (const PublicView& view : public_views()) names.push_back(view.name);
    return names;
  });
}

void bind_recording(py::module_& module) {
  py::class_<Recording>(module, "Recording")
      .def(py::init([](const std::string& output, bool force, bool hash, int64_t max_bytes,
                       bool keep_arguments, const std::string& calibration, bool samples,
                       const std::vector<std::string>& command) {
        RecordingOptions options{output, overwrite_if(force), hash};
        options.max_bytes = max_bytes;
        options.keep_arguments = keep_arguments;
        options.calibration = calibration;
        options.samples = samples;
        auto recording = std::make_unique<Recording>(options, command);
        recording->observe_this_process();
        return recording;
      }))
      .def_property_readonly(
          "path", [](const Recording& recording) { return py::bytes(recording.absolute_trace_path()); })
      .def_property_readonly("journal",
                             [](const Recording& recording) { return py::bytes(recording.journal()); })
      .def(
          "finish", [](Recording& recording) { recording.finish(); },
          py::call_guard<py::gil_scoped_release>())
      .def("discard", &Recording::discard);
  py::class_<CaptureEnvironment>(module, "CaptureEnvironment")
      .def(py::init<const std::string&, const std::string&>())
      .def("for_journal", [](const CaptureEnvironment& environment, const std::string& journal) {
        py::dict variables;
        for (const auto& [name, value] : environment.for_journal(journal))
          variables[py::bytes(name)] = py::bytes(value);
        return variables;
      });
  module.def("check_output",
             [](const std::string& path, bool force) { OutputFile(path, overwrite_if(force)); });
  module.def("snapshot", [](const std::string& journal, const std::string& path, bool force) {
    build_trace(journal, OutputFile(path, overwrite_if(force)));
  });
}

}  // namespace
}  // namespace xferprof

PYBIND11_MODULE(_core, module) {
  // The journal's reader knows nothing of Error, and throws its base class.
  py::register_local_exception<std::runtime_error>(module, "Error");
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const py::builtin_exception& error) {
      error.set_error();
    }
  });
  module.attr("version") = xferprof::version();
  xferprof::bind_reading(module);
  xferprof::bind_recording(module);
}
