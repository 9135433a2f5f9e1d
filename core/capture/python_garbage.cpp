#include "core/capture/python_garbage.h"

#include "core/capture/recorder.h"
#include "core/interpose/hook.h"

namespace xferprof::capture {
namespace {

// A collection that finds next to nothing to look at is not worth a row.
constexpr int64_t kShortestCollectionNs = 20'000;

// The interpreter's lock guards these.
void* (*new_integer)(long) = nullptr;
void* (*tuple_item)(void*, ssize_t) = nullptr;
int (*compare_text)(void*, const char*) = nullptr;
int64_t collecting_since_ns = 0;

bool is_start(void* arguments) {
  void* phase = tuple_item(arguments, 0);
  return phase != nullptr && compare_text(phase, "start") == 0;
}

// Collections do not nest. Whatever this returns is dropped.
void* on_collection(void*, void* arguments) {
  const int64_t time_ns = now_ns();
  const int64_t start_ns = std::exchange(collecting_since_ns, is_start(arguments) ? time_ns : 0);
  // A process that uses no device, such as a forked worker, is to leave no file.
  if (start_ns != 0 && time_ns - start_ns >= kShortestCollectionNs && is_recording() &&
      (this_thread.generation == generation() || has_journal_files())) {
    if (Writer* writer = thread_writer()) writer->write_anywhere(Garbage{at(time_ns), start_ns});
  }
  return new_integer(0);
}

// As PyMethodDef, which is part of Python's stable interface.
struct MethodDefinition {
  static constexpr int kTakesATuple = 1;
  const char* name;
  void* (*function)(void*, void*);
  int flags;
  const char* documentation;
};

template <class Function>
Function* python_function(const char* symbol) {
  return reinterpret_cast<Function*>(interpose::find_symbol(symbol));
}

[[gnu::noinline]] void add_callback() {
  static MethodDefinition definition{"xferprof_collection", on_collection, MethodDefinition::kTakesATuple,
                                     nullptr};
  auto* system_attribute = python_function<void*(const char*)>("PySys_GetObject");
  auto* item = python_function<void*(void*, const char*)>("PyDict_GetItemString");
  auto* attribute = python_function<void*(void*, const char*)>("PyObject_GetAttrString");
  auto* new_function = python_function<void*(MethodDefinition*, void*, void*)>("PyCFunction_NewEx");
  auto* append = python_function<int(void*, void*)>("PyList_Append");
  new_integer = python_function<void*(long)>("PyLong_FromLong");
  tuple_item = python_function<void*(void*, ssize_t)>("PyTuple_GetItem");
  compare_text = python_function<int(void*, const char*)>("PyUnicode_CompareWithASCIIString");
  if (!system_attribute || !item || !attribute || !new_function || !append || !new_integer || !tuple_item ||
      !compare_text)
    return;
  void* modules = system_attribute("modules");
  void* module = modules != nullptr ? item(modules, "gc") : nullptr;
  void* callbacks = module != nullptr ? attribute(module, "callbacks") : nullptr;
  if (void* function = callbacks != nullptr ? new_function(&definition, nullptr, nullptr) : nullptr)
    append(callbacks, function);
}

}  // namespace

void follow_garbage_collection() {
  static bool tried = false;
  if (!std::exchange(tried, true)) add_callback();
}

}  // namespace xferprof::capture
