// The C functions through which Python reports what XRT never sees on a Zynq: registers, DMA engines,
// interrupts and the loading of overlays. python_bindings/pynq_hooks declares them again. They are private to
// one release.
#include "core/capture/handle_map.h"
#include "core/capture/interrupt_waits.h"
#include "core/capture/mapped_block.h"

using namespace xferprof::capture;

namespace {

DeviceInfo* board(uint64_t key) { return device_for(Key{key}, Api::pynq); }

// What happens within a load is part of it, and no call of the program's.
constexpr uint8_t kWithinLoad = Scope::bit_of(Api::pynq) | Scope::bit_of(Api::xrt);

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// Python keeps `name` and the result for good. Null if memory has run out.
Function* xferprof_capture_function(const char* name, int role) {
  Function* function = nullptr;
  guarded([&] { function = new Function(name, Api::pynq, static_cast<Role>(role)); });
  return function;
}

void xferprof_capture_buffer_address(uint64_t address) { note_buffer_address(address); }

// The same for the same address, whatever it was before. Null if memory has run out.
MappedBlock* xferprof_capture_block(uint64_t device, uint64_t address, const char* name, int kind) {
  static HandleMap<MappedBlock, std::pair<uint64_t, uint64_t>> blocks;
  const auto block = blocks.find_or_make({device, address}, [](MappedBlock&) {});
  if (block != nullptr)
    block->become(board(device), address, intern(name), static_cast<MappedBlock::Kind>(kind));
  return block.get();
}

int xferprof_capture_rule_out_kernel(MappedBlock* block) { return block->rule_out_kernel() ? 1 : 0; }

void xferprof_capture_name_register(const char* kernel, uint32_t offset_bytes, const char* name) {
  const KernelArgument record{at(now_ns(), offset_bytes, KernelArgument::kAtOffset), intern(kernel),
                              intern(name)};
  if (Writer* writer = thread_writer()) writer->write(record);
}

int xferprof_capture_wrote(MappedBlock* block, int64_t start_ns, uint64_t offset_bytes, uint32_t value) {
  return block->wrote(Scope(Api::pynq), start_ns, offset_bytes, value) ? 1 : 0;
}

int xferprof_capture_read(MappedBlock* block, int64_t start_ns, uint64_t offset_bytes, uint32_t value) {
  return block->read(Scope(Api::pynq), start_ns, offset_bytes, value) ? 1 : 0;
}

void xferprof_capture_accessed(MappedBlock* block, int64_t start_ns, uint32_t count) {
  block->accessed(Scope(Api::pynq), start_ns, count);
}

uint32_t xferprof_capture_last_written(MappedBlock* block, uint64_t offset_bytes) {
  return block->core().last_written(offset_bytes);
}

void xferprof_capture_tell_of(MappedBlock* block, uint64_t offset_bytes, int writes, int reads) {
  MappedBlock::Register& known = *block->register_at(offset_bytes);
  known.tells_writes = writes != 0;
  known.tells_reads = reads != 0;
}

// From now on, reads of this register are polls, and Python is told of one that has any of `end_bits`.
void xferprof_capture_await_status(MappedBlock* block, uint64_t offset_bytes, uint32_t end_bits) {
  block->register_at(offset_bytes)->status = {end_bits};
}

// The host has written to a status register. Returns whether that acknowledged an interrupt that it waited
// for.
int xferprof_capture_acknowledged(MappedBlock* block, uint64_t offset_bytes, int64_t start_ns) {
  MappedBlock::Status& status = block->register_at(offset_bytes)->status;
  if (status.interrupted_ns == 0) return 0;
  MappedBlock::acknowledged(Scope(Api::pynq), start_ns, status);
  return 1;
}

// A call that began at start_ns has just returned.
void xferprof_capture_called(Function* function, int64_t start_ns) {
  const Scope scope(Api::pynq);
  if (scope) scope.writer().write(Burst{at(start_ns, function->id()), scope.caller().site, 1, now_ns()});
}

// The call just recorded has begun a transfer. Returns its Op, or 0.
uint32_t xferprof_capture_transfer_began(uint64_t device, uint64_t address, uint64_t bytes, int direction,
                                         int flags, uint64_t source_buffer, int64_t start_ns) {
  const Scope scope(Api::pynq);
  if (!scope) return 0;
  describe(scope.writer(), board(device), start_ns);
  const Op op = new_op();
  scope.writer().write(Transfer{at(start_ns, op, flags), Key{device}, Key::none, Key{source_buffer}, bytes,
                                address, static_cast<Direction>(direction)});
  return static_cast<uint32_t>(op);
}

// Ends a transfer at the time that its status register has shown. If that has shown no end, it is over by
// now.
void xferprof_capture_transfer_ended(uint32_t op, MappedBlock* block, uint64_t status_offset_bytes,
                                     int failed) {
  const MappedBlock::Status& status = block->register_at(status_offset_bytes)->status;
  Writer* writer = thread_writer();
  if (writer == nullptr) return;
  const int64_t seen_ns = status.ended_by_ns != 0 ? status.ended_by_ns : status.interrupted_ns;
  const bool observed = seen_ns != 0 && status.last_busy_ns != 0;
  const Head head = at(seen_ns != 0 ? seen_ns : now_ns(), op,
                       (failed != 0 ? Done::kFailed : 0) | (observed ? 0 : Done::kUnobserved));
  writer->write(Done{head, status.last_busy_ns});
  if (status.ended_by_ns != 0 && is_recording()) writer->write(Waited{at(head.time_ns, op)});
}

// Ends a transfer that went on until the host stopped it, by a write that began at start_ns.
void xferprof_capture_transfer_stopped(uint32_t op, int64_t start_ns) {
  if (Writer* writer = thread_writer()) writer->write(Done{at(now_ns(), op), start_ns});
}

void xferprof_capture_transfer_moved(uint32_t op, uint64_t bytes) {
  if (Writer* writer = thread_writer()) writer->write(Moved{at(now_ns(), op), bytes});
}

// A call that was one transfer has just returned.
void xferprof_capture_transferred(Function* function, uint64_t device, uint64_t address, uint64_t bytes,
                                  int direction, int flags, int64_t start_ns) {
  const Scope scope(Api::pynq);
  if (!scope) return;
  const int64_t end_ns = now_ns();
  Writer& writer = scope.writer();
  describe(writer, board(device), start_ns);
  writer.write(CallBegin{at(start_ns, function->id()), scope.caller().site});
  writer.write(Transfer{at(start_ns, 0, flags), Key{device}, Key::none, Key::none, bytes, address,
                        static_cast<Direction>(direction)});
  writer.write(CallEnd{at(end_ns)});
}

uint32_t xferprof_capture_site() {
  const Scope scope(Api::pynq);
  return static_cast<uint32_t>(scope ? scope.caller().site : Site::none);
}

void xferprof_capture_waited_for_interrupt(uint32_t site, int64_t start_ns, int continues) {
  const Scope scope(Api::pynq);
  if (scope) record_interrupt_wait(scope, Site{site}, start_ns, continues != 0);
}

// The interrupt of a status register, or at offset 0 of a kernel, has ended a sleep that lasted until
// woken_ns.
void xferprof_capture_interrupted(MappedBlock* block, uint64_t offset_bytes, int64_t woken_ns) {
  if (offset_bytes == 0) return block->core().heard_interrupt(woken_ns - kWakeNs);
  MappedBlock::Status& status = block->register_at(offset_bytes)->status;
  if (status.end_bits == 0) return;
  status.last_busy_ns = std::max(status.last_busy_ns, woken_ns - kWakeNs);
  status.interrupted_ns = now_ns();
}

// Returns whether the call is recorded. If so, xferprof_capture_load_ended must follow.
int xferprof_capture_load_began(Function* function, uint64_t device, const char* path) {
  {
    const Scope scope(Api::pynq);
    if (!scope) return 0;
    describe(scope.writer(), board(device), now_ns());
    scope.writer().write(CallBegin{at(now_ns(), function->id()), scope.caller().site});
    scope.writer().write(CallDetail{at(now_ns()), Key::none, -1, intern(path)});
  }
  this_thread.inside |= kWithinLoad;
  return 1;
}

// PYNQ makes up an xclbin for each bitstream and loads that too, so `path` says more than the xclbin's own.
void xferprof_capture_load_ended(uint64_t device, const char* path, int failed) {
  this_thread.inside &= ~kWithinLoad;
  Writer* writer = thread_writer();
  DeviceInfo* loaded = board(device);
  if (writer == nullptr) return;
  if (failed == 0 && *path != '\0' && loaded != nullptr && loaded->xclbin != nullptr) {
    guarded([&] {
      auto named = std::make_shared<XclbinInfo>(*loaded->xclbin);
      named->path = intern(path);
      loaded->described = generation();  // or the nested load would be written too, as an earlier one
      xclbin_loaded(writer, loaded, std::move(named), now_ns());
    });
  }
  writer->write(CallEnd{at(now_ns(), 0, failed != 0 ? CallEnd::kFailed : 0)});
}

}  // extern "C"
#pragma GCC visibility pop
