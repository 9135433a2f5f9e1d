// The C functions through which Python starts a recording, and reports what XRT never sees: the registers and
// DMA of a Zynq. python_bindings/pynq_hooks declares them again. They are private to one release.
#include "core/capture/annotations.h"
#include "core/capture/buffers.h"
#include "core/capture/handle_map.h"
#include "core/capture/lifecycle.h"
#include "core/capture/register_core.h"
#include "core/capture/simulator_clock.h"
#include "core/interpose/binder.h"

using namespace xferprof::capture;

namespace {

RegisterFunctions mmio_functions{{"MMIO access", Api::pynq, Role::registers},
                                 {"MMIO start", Api::pynq, Role::start},
                                 {"MMIO poll", Api::pynq, Role::poll}};

// Those of a device that XRT does not serve, by address.
HandleMap<BufferInfo, uint64_t> python_buffers;

DeviceInfo* pynq_device(uint64_t key) { return device_for(Key{key}, Api::pynq); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int xferprof_capture_start(const char* journal) {
  const int error = start_recording(journal);
  if (error == 0) attach();
  return error;
}

void xferprof_capture_stop() { finish_recording(); }
// The recorded block has failed. If the recording goes on to the process's real exit, that replaces this.
void xferprof_capture_failed(uint32_t exit_status) {
  if (Writer* writer = thread_writer()) writer->write(Exit{at(now_ns(), exit_status)});
}
int xferprof_capture_is_active() { return recorder.session != nullptr ? 1 : 0; }
void xferprof_capture_set_paused(int paused) { set_paused(paused != 0); }

void* xferprof_capture_replacement(const char* symbol, void* address) {
  return xferprof::interpose::replacement_for(symbol, address);
}
uint64_t xferprof_capture_probed() {
  return static_cast<uint64_t>(std::exchange(this_thread.probed, Key::none));
}

void xferprof_capture_range_begin(uint64_t key, const char* name) { begin_range(Key{key}, name); }
void xferprof_capture_range_end(uint64_t key) { end_range(Key{key}); }
void xferprof_capture_name_buffer(uint64_t key, const char* name) { name_buffer(Key{key}, name); }
void xferprof_capture_note(const char* kind, const char* message) { note(Severity::warning, kind, message); }

void xferprof_capture_alias_file(const char* file, const char* alias) {
  guarded([&] { add_name(FileAlias{{}, intern(file), intern(alias)}); });
}

// `xclbin_path` is used only if no load has been seen.
void xferprof_capture_device(uint64_t key, int index, const char* name, int shared_memory,
                             const char* xclbin_path) {
  DeviceInfo* device = pynq_device(key);
  if (device == nullptr) return;
  const Text name_id = intern(name);
  const auto xclbin = *xclbin_path != '\0' ? xclbin_in_file(xclbin_path) : nullptr;
  bool had_xclbin = false;
  {
    const Locked locked(objects_lock);
    if (index >= 0) device->record.head.id = index;
    if (name_id != Text::none) device->record.name = name_id;
    if (shared_memory != 0) device->record.head.flags |= Device::kSharedMemory;
    had_xclbin = device->xclbin != nullptr;
    if (!had_xclbin) device->xclbin = xclbin;
    device->described = 0;
  }
  if (!had_xclbin && xclbin != nullptr) allow_simulator_clock(device);
}

void xferprof_capture_buffer(uint64_t device, uint64_t address, uint64_t bytes, int allocated_now) {
  const Scope scope(Api::pynq);
  const auto fill = [&](BufferInfo& made) {
    made.device = pynq_device(device);
    made.record.key = Key{made.record.address = address};
    made.record.bytes = bytes;
    made.record.memory = Memory::device;
  };
  const auto buffer =
      allocated_now != 0 ? python_buffers.make(address, fill) : python_buffers.find_or_make(address, fill);
  if (scope && buffer != nullptr) describe_again(scope.writer(), *buffer, now_ns(), allocated_now != 0);
}

void xferprof_capture_buffer_freed(uint64_t address) {
  if (const auto buffer = python_buffers.take(address)) buffer_freed(*buffer);
}

void xferprof_capture_cache_sync(uint64_t device, uint64_t address, uint64_t bytes, int to_device,
                                 int64_t start_ns) {
  static Function flush("PynqBuffer.flush", Api::pynq, Role::transfer);
  static Function invalidate("PynqBuffer.invalidate", Api::pynq, Role::transfer);
  const Scope scope(Api::pynq);
  if (!scope) return;
  const int64_t end_ns = now_ns();
  Writer& writer = scope.writer();
  describe(writer, pynq_device(device), start_ns);
  writer.write(CallBegin{at(start_ns, (to_device != 0 ? flush : invalidate).id()), scope.caller().site});
  writer.write(Transfer{at(start_ns), Key{device}, Key::none, Key::none, bytes, address,
                        to_device != 0 ? Direction::h2d : Direction::d2h});
  writer.write(CallEnd{at(end_ns)});
}

// The same for the same address. Null if memory has run out.
RegisterCore* xferprof_capture_core(uint64_t device, uint64_t address, const char* name, int has_control) {
  static HandleMap<RegisterCore, std::pair<uint64_t, uint64_t>> cores;
  const auto core = cores.find_or_make({device, address}, [](RegisterCore&) {});
  if (core == nullptr) return nullptr;
  core->device = pynq_device(device);
  core->address = address;
  core->name = intern(name);
  core->has_control = has_control != 0;
  return core.get();
}

void xferprof_capture_name_register(const char* kernel, uint32_t offset_bytes, const char* name) {
  const KernelArgument record{at(now_ns(), offset_bytes, KernelArgument::kAtOffset), intern(kernel),
                              intern(name)};
  if (Writer* writer = thread_writer()) writer->write(record);
}

void xferprof_capture_wrote(RegisterCore* core, int64_t start_ns, uint64_t offset_bytes, uint32_t value) {
  const Scope scope(Api::pynq);
  if (core != nullptr) core->wrote(scope, mmio_functions, start_ns, offset_bytes, &value, 1);
}

void xferprof_capture_wrote_many(RegisterCore* core, int64_t start_ns, uint64_t offset_bytes,
                                 int64_t stride_bytes, uint64_t count, const char* known_values,
                                 uint32_t element_bytes, uint32_t known_count) {
  const Scope scope(Api::pynq);
  if (core != nullptr)
    core->wrote(scope, mmio_functions, start_ns,
                {offset_bytes, stride_bytes, count, known_values, element_bytes, known_count});
}

void xferprof_capture_read(RegisterCore* core, int64_t start_ns, uint64_t offset_bytes, uint32_t value) {
  const Scope scope(Api::pynq);
  if (core != nullptr) core->read(scope, mmio_functions, start_ns, offset_bytes, value);
}

// The register write that began at start_ns has armed a DMA channel. Returns its Op, or 0.
uint32_t xferprof_capture_stream_armed(uint64_t device, uint64_t address, uint64_t bytes, int to_device,
                                       int64_t start_ns) {
  static Function send("DMA.sendchannel.transfer", Api::pynq, Role::enqueue);
  static Function receive("DMA.recvchannel.transfer", Api::pynq, Role::enqueue);
  const Scope scope(Api::pynq);
  if (!scope) return 0;
  describe(scope.writer(), pynq_device(device), start_ns);
  record_burst(scope, to_device != 0 ? send : receive, start_ns);
  const Op op = new_op();
  scope.writer().write(Transfer{at(start_ns, op, Transfer::kStream), Key{device}, Key::none, Key::none, bytes,
                                address, to_device != 0 ? Direction::h2d : Direction::d2h});
  return static_cast<uint32_t>(op);
}

// `outcome` is 0 for busy, 1 for done and -1 for failed. `last_busy_ns` is 0 if it was never seen busy.
void xferprof_capture_stream_polled(uint32_t op, int64_t start_ns, int64_t last_busy_ns, int outcome) {
  static Function poll("DMA channel poll", Api::pynq, Role::poll);
  const Scope scope(Api::pynq);
  Writer* writer = thread_writer();
  const int64_t end_ns = scope ? record_burst(scope, poll, start_ns) : now_ns();
  if (outcome == 0 || writer == nullptr) return;
  writer->write(
      Done{at(end_ns, op, (outcome < 0 ? Done::kFailed : 0) | (last_busy_ns == 0 ? Done::kUnobserved : 0)),
           last_busy_ns});
  if (scope) writer->write(Waited{at(end_ns, op)});
}

void xferprof_capture_stream_moved(uint32_t op, uint64_t bytes) {
  if (Writer* writer = thread_writer()) writer->write(Moved{at(now_ns(), op), bytes});
}

}  // extern "C"
#pragma GCC visibility pop
