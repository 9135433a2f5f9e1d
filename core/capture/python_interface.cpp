// The C functions through which Python starts a recording, and tells of devices, buffers and regions.
// python_bindings/pynq_hooks declares them again. They are private to one release.
#include "core/capture/annotations.h"
#include "core/capture/buffers.h"
#include "core/capture/handle_map.h"
#include "core/capture/lifecycle.h"
#include "core/capture/scope.h"
#include "core/capture/simulator_clock.h"
#include "core/interpose/binder.h"

using namespace xferprof::capture;

namespace {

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

}  // extern "C"
#pragma GCC visibility pop
