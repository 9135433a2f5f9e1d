// Wraps an MMIO's read and write. In Python that would cost several times what they do. A plain access to one
// word goes to PYNQ's method on the bare array, and is recorded here. Any other goes to it on the watched
// array.
#include "core/capture/mapped_block.h"
#include "core/interpose/hook.h"

namespace xferprof::capture {
namespace {

// Only functions of CPython's stable ABI, so that one build serves every version.
namespace cpython {

struct Object;
struct Method {
  const char* name;
  Object* (*function)(Object* self, Object* const* arguments, ssize_t count, Object* keywords);
  int flags;
  const char* doc;
};
constexpr int kFastCallWithKeywords = 0x82;

using interpose::Import;
Import<Object*(Method*, Object*, Object*)> new_function("PyCFunction_NewEx");
Import<Object*(Object*, ...)> call("PyObject_CallFunctionObjArgs");
Import<Object*(Object*, const char*, ...)> call_with_format("PyObject_CallFunction");
Import<Object*(ssize_t)> new_list("PyList_New");
Import<int(Object*, Object*)> append("PyList_Append");
Import<Object*(Object*, ssize_t)> tuple_item("PyTuple_GetItem");
Import<ssize_t(Object*)> tuple_size("PyTuple_Size");
Import<Object*(Object*, Object*)> dictionary_item("PyDict_GetItem");
Import<Object*(Object*)> type_of("PyObject_Type");
Import<long long(Object*, int*)> to_number("PyLong_AsLongLongAndOverflow");
Import<void*(Object*)> to_pointer("PyLong_AsVoidPtr");
Import<void(Object*)> release("Py_DecRef");

int64_t number_in(Object* value) {
  int overflow = 0;
  return to_number.get()(value, &overflow);
}

}  // namespace cpython

using cpython::Object;

// As _Binding in python_bindings/pynq_hooks/xferprof_pynq_hooks/mappings.py, which makes and keeps it.
struct Binding {
  MappedBlock* block;
  size_t first_offset_bytes;
  Object* attributes;  // of the MMIO
  Object* array_name;
  Object* watched_array;
  Object* int_type;
  Object* function;  // PYNQ's
  Object* bare_mmio;
  Object* otherwise;  // takes a list of the arguments, and the names of the last of them
  Object* tell;

  // -1 unless it is a plain int that a word can hold.
  int64_t word_in(Object* value) const {
    Object* type = cpython::type_of.get()(value);
    cpython::release.get()(type);
    const int64_t number = type == int_type ? cpython::number_in(value) : -1;
    return number >= 0 && number <= UINT32_MAX ? number : -1;
  }

  bool is_watched() const { return cpython::dictionary_item.get()(attributes, array_name) == watched_array; }

  Object* call_otherwise(Object* const* arguments, ssize_t count, Object* keywords) const {
    if (keywords != nullptr) count += cpython::tuple_size.get()(keywords);
    Object* list = cpython::new_list.get()(0);
    bool filled = list != nullptr;
    for (ssize_t i = 0; filled && i < count; ++i) filled = cpython::append.get()(list, arguments[i]) == 0;
    Object* result = filled ? cpython::call.get()(otherwise, list, keywords, nullptr) : nullptr;
    cpython::release.get()(list);
    return result;
  }

  // False if Python has raised something meanwhile, such as a Ctrl-C.
  bool tell_python(long long start_ns, long long offset_bytes, unsigned value) const {
    Object* result = cpython::call_with_format.get()(tell, "LLI", start_ns, offset_bytes, value);
    cpython::release.get()(result);
    return result != nullptr;
  }
};

// `self` is a tuple that begins with the address of its Binding.
template <bool kWrites>
Object* access_word(Object* self, Object* const* arguments, ssize_t count, Object* keywords) {
  constexpr int64_t kWordBytes = 4;
  const auto& binding = *static_cast<Binding*>(cpython::to_pointer.get()(cpython::tuple_item.get()(self, 0)));
  Object* first = count > 0 ? arguments[0] : nullptr;
  Object* second = count > 1 ? arguments[1] : nullptr;  // the value, or the length
  int64_t offset_bytes = first != nullptr ? binding.word_in(first) : 0;
  const int64_t word = second != nullptr ? binding.word_in(second) : kWrites ? -1 : kWordBytes;
  const bool is_plain =
      keywords == nullptr && count <= 2 && offset_bytes >= 0 && (kWrites ? word >= 0 : word == kWordBytes);
  if (!is_plain || !binding.is_watched()) return binding.call_otherwise(arguments, count, keywords);

  const int64_t start_ns = now_ns();
  Object* result = cpython::call.get()(binding.function, binding.bare_mmio, first, second, nullptr);
  if (result == nullptr) return nullptr;
  offset_bytes += static_cast<int64_t>(binding.first_offset_bytes);
  const auto value = static_cast<uint32_t>(kWrites ? word : cpython::number_in(result));
  const bool tells = kWrites ? binding.block->wrote(Scope(Api::pynq), start_ns, offset_bytes, value)
                             : binding.block->read(Scope(Api::pynq), start_ns, offset_bytes, value);
  if (!tells || binding.tell_python(start_ns, offset_bytes, value)) return result;
  cpython::release.get()(result);
  return nullptr;
}

cpython::Method read_method{"read", access_word<false>, cpython::kFastCallWithKeywords,
                            "MMIO.read, while it is recorded."};
cpython::Method write_method{"write", access_word<true>, cpython::kFastCallWithKeywords,
                             "MMIO.write, while it is recorded."};

}  // namespace

extern "C" [[gnu::visibility("default")]] void* xferprof_capture_mmio_method(int writes, void* binding) {
  return cpython::new_function.get()(writes != 0 ? &write_method : &read_method,
                                     static_cast<cpython::Object*>(binding), nullptr);
}

}  // namespace xferprof::capture
