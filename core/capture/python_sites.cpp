#include "core/capture/python_sites.h"

#include <map>
#include <tuple>
#include <unordered_map>

#include "core/capture/guarded.h"
#include "core/capture/locks.h"
#include "core/capture/names.h"
#include "core/capture/python_garbage.h"
#include "core/interpose/hook.h"

namespace xferprof::capture {
namespace {

struct PyObject;

// Only functions that every CPython from 3.6 on has, and no structure's layout, so that one build serves all.
struct Interpreter {
  int (*is_initialised)();
  void* (*own_thread_state)();
  void* (*running_thread_state)();
  PyObject* (*current_frame)();
  int (*line_of)(PyObject*);
  PyObject* (*attribute)(PyObject*, PyObject*);
  PyObject* (*dictionary_item)(PyObject*, const char*);
  PyObject* (*system_attribute)(const char*);
  PyObject* (*make_string)(const char*);
  const char* (*utf8)(PyObject*);
  void (*retain)(PyObject*);
  void (*release)(PyObject*);
  void (*save_error)(PyObject**, PyObject**, PyObject**);
  void (*restore_error)(PyObject*, PyObject*, PyObject*);
  void (*clear_error)();
} python;

class Reference {
 public:
  explicit Reference(PyObject* object) : object_(object) {}
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;
  ~Reference() { python.release(object_); }

  PyObject* get() const { return object_; }
  void reset(PyObject* object) { python.release(std::exchange(object_, object)); }

 private:
  PyObject* object_;
};

// A `scheduler` runs the user's code, so what lies beyond it did not ask for the call.
enum class Owner : uint8_t { user, library, pynq, scheduler };

struct Code {
  Owner owner;
  Text file;
  Text function;
  bool is_top_level;                                  // of a script, a module or a cell
  std::map<std::tuple<int, bool, Site>, Site> sites;  // by line, whether through PYNQ, and the outer site
};

std::string_view string_of(PyObject* object) {
  const char* text = object != nullptr ? python.utf8(object) : nullptr;
  if (text == nullptr) python.clear_error();
  return text != nullptr ? text : "";
}

PyObject* attribute_of(PyObject* object, const char* name) {
  return python.attribute(object, Reference(python.make_string(name)).get());
}

// XRT's calls are seen either way, so without this a trace that lacks a Zynq's runs would look whole.
void note_if_pynq_is_unwatched() {
  static std::atomic<bool> asked{false};
  PyObject* modules = asked.exchange(true) ? nullptr : python.system_attribute("modules");
  if (modules != nullptr && python.dictionary_item(modules, "xferprof_pynq_hooks") == nullptr)
    note(Severity::warning, "python_hooks",
         "PYNQ's registers and DMA are missing, because Python skipped the hooks on PYTHONPATH: start it "
         "without -I, -E and -S, or use xferprof.record()");
}

Code describe_code(PyObject* frame, PyObject* code) {
  const Reference globals(attribute_of(frame, "f_globals"));
  std::string_view package =
      string_of(globals.get() != nullptr ? python.dictionary_item(globals.get(), "__name__") : nullptr);
  package = package.substr(0, package.find('.'));
  if (package == "pynq") {
    note_if_pynq_is_unwatched();
    return {Owner::pynq};
  }
  for (const char* library : {"pyopencl", "pytools", "numpy", "ctypes", "contextlib", "importlib", "weakref",
                              "mpi4py", "xferprof", "xferprof_pynq_hooks"})
    if (package == library) return {Owner::library};
  const Reference file(attribute_of(code, "co_filename"));
  // PyOpenCL compiles a function for each kernel.
  for (const char* prefix : {"<pyopencl", "<generated"})
    if (string_of(file.get()).rfind(prefix, 0) == 0) return {Owner::library};
  Owner owner = Owner::user;
  for (const char* scheduler :
       {"threading", "concurrent", "asyncio", "multiprocessing", "runpy", "timeit", "IPython"})
    if (package == scheduler) owner = Owner::scheduler;
  const Reference function(attribute_of(code, "co_name"));
  return {owner, intern(string_of(file.get())), intern(string_of(function.get())),
          string_of(function.get()) == "<module>"};
}

// No Python runs while objects_lock is held: it could collect garbage, and so reach a hook.
Code& known_code(PyObject* frame, PyObject* code) {
  auto& known = immortal<std::unordered_map<PyObject*, Code>>();
  {
    const Locked locked(objects_lock);
    if (const auto found = known.find(code); found != known.end()) return found->second;
  }
  Code described = describe_code(frame, code);
  python.retain(code);  // so that its address stays its own
  const Locked locked(objects_lock);
  return known.try_emplace(code, std::move(described)).first->second;
}

// Each frame costs a fraction of a microsecond in every call.
constexpr int kMostUserFrames = 4;
constexpr int kMostOuterLibraryFrames = 6;

struct Line {
  Code* code;
  int number;
};

// `lines` has the innermost first.
Site site_of(const Line* lines, int count, bool through_pynq) {
  const Locked locked(objects_lock);
  Site outer = Site::none;
  while (count-- > 0) {
    Code& code = *lines[count].code;
    const bool marked = through_pynq && count == 0;
    Site& site = code.sites[{lines[count].number, marked, outer}];
    if (site == Site::none)
      site = add_name(SourceSite{at(0, 0, marked ? SourceSite::kThroughPynq : 0), code.file, code.function,
                                 static_cast<uint32_t>(lines[count].number), outer});
    outer = site;
  }
  return outer;
}

Site walk_frames() {
  static PyObject* const code_name = python.make_string("f_code");
  static PyObject* const back_name = python.make_string("f_back");
  Line lines[kMostUserFrames];
  int count = 0;
  int passed_over = 0;
  bool through_pynq = false;
  Reference frame(python.current_frame());
  python.retain(frame.get());
  for (; frame.get() != nullptr; frame.reset(python.attribute(frame.get(), back_name))) {
    const Reference code_object(python.attribute(frame.get(), code_name));
    if (code_object.get() == nullptr) break;  // the frame is None
    Code& code = known_code(frame.get(), code_object.get());
    if (code.owner == Owner::library || code.owner == Owner::pynq) {
      if (count == 0) through_pynq = through_pynq || code.owner == Owner::pynq;
      if (count > 0 && ++passed_over == kMostOuterLibraryFrames) break;
      continue;
    }
    // A scheduler's line is better than none, for a library's function that it was given to run.
    if (code.owner == Owner::user || count == 0) lines[count++] = {&code, python.line_of(frame.get())};
    if (code.owner == Owner::scheduler || code.is_top_level || count == kMostUserFrames) break;
  }
  return site_of(lines, count, through_pynq);
}

// The thread holds the interpreter's lock.
Site current_site() {
  Site site = Site::none;
  PyObject* error[3];
  python.save_error(&error[0], &error[1], &error[2]);
  guarded([&] {
    site = walk_frames();
    follow_garbage_collection();
  });
  python.restore_error(error[0], error[1], error[2]);
  return site;
}

// ctypes and its like let go of the interpreter's lock just before they call. Taking it again could mean
// waiting for milliseconds, so the line is noted now.
void* save_thread() {
  if (python_is_present && recorder.session.load(std::memory_order_relaxed) != nullptr)
    this_thread.python_site = current_site();
  return interpose::real<save_thread>()();
}
XFERPROF_HOOK_FOR(python_bridges, save_thread, "PyEval_SaveThread");

void restore_thread(void* state) {
  this_thread.python_site = Site::none;
  interpose::real<restore_thread>()(state);
}
XFERPROF_HOOK_FOR(python_bridges, restore_thread, "PyEval_RestoreThread");

template <class Pointer>
bool resolve(Pointer& pointer, const char* symbol) {
  return (pointer = reinterpret_cast<Pointer>(interpose::find_symbol(symbol))) != nullptr;
}

}  // namespace

void look_for_python() {
  if (python_is_present) return;
  Interpreter found{};
  const bool complete =
      resolve(found.is_initialised, "Py_IsInitialized") &&
      resolve(found.own_thread_state, "PyGILState_GetThisThreadState") &&
      (resolve(found.running_thread_state, "PyThreadState_GetUnchecked") ||
       resolve(found.running_thread_state, "_PyThreadState_UncheckedGet")) &&
      resolve(found.current_frame, "PyEval_GetFrame") && resolve(found.line_of, "PyFrame_GetLineNumber") &&
      resolve(found.attribute, "PyObject_GetAttr") &&
      resolve(found.dictionary_item, "PyDict_GetItemString") &&
      resolve(found.system_attribute, "PySys_GetObject") &&
      resolve(found.make_string, "PyUnicode_InternFromString") && resolve(found.utf8, "PyUnicode_AsUTF8") &&
      resolve(found.retain, "Py_IncRef") && resolve(found.release, "Py_DecRef") &&
      resolve(found.save_error, "PyErr_Fetch") && resolve(found.restore_error, "PyErr_Restore") &&
      resolve(found.clear_error, "PyErr_Clear");
  const Locked locked(objects_lock);
  if (!complete || python_is_present) return;
  python = found;
  python_is_present = true;
}

Site python_site() {
  if (python.is_initialised() == 0) return Site::none;
  void* own = python.own_thread_state();
  return own != nullptr && own == python.running_thread_state() ? current_site() : this_thread.python_site;
}

}  // namespace xferprof::capture
