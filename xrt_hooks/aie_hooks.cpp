// AI engine graphs, their GMIO ports, and asynchronous syncs. None has a state word, so an end is known only
// from the host's wait for it.
#include "core/capture/handle_map.h"
#include "core/capture/run_record.h"
#include "xrt_hooks/attached.h"
#include "xrt_hooks/opening.h"
#include "xrt_hooks/xrt_buffers.h"

namespace xferprof::xrt_hooks {
namespace {

struct Awaitable {
  DeviceInfo* device = nullptr;
  Text name = Text::none;
  Op op = Op::none;
  uint32_t began_in = 0;
  int64_t submit_ns = 0;

  void begin(Op begun, int64_t time_ns) {
    op = begun;
    began_in = generation();
    submit_ns = time_ns;
  }

  // A wait that returned at once shows only that it had ended by then.
  void end(const Scope& scope, int64_t wait_start_ns, int64_t end_ns, bool acknowledged = true) {
    const Op ended = std::exchange(op, Op::none);
    if (!scope || ended == Op::none || began_in != generation()) return;
    const bool blocked = end_ns - wait_start_ns > kWakeNs;
    scope.writer().write(
        Done{at(end_ns, ended, blocked ? 0 : Done::kUnobserved), blocked ? end_ns - kWakeNs : submit_ns});
    if (acknowledged) scope.writer().write(Waited{at(end_ns, ended)});
  }

  template <class Release>
  void released(Release release) {
    release();
  }
};

Awaitable* awaitable_of(const Object& object) {
  return Attached<Awaitable>::find_or_make(object, [](Awaitable&) {});
}

void graph_started(const Scope& scope, Awaitable* graph, int64_t submit_ns, int iterations) {
  if (!scope || graph == nullptr) return;
  graph->end(scope, submit_ns, submit_ns, false);
  graph->begin(new_op(), submit_ns);
  describe(scope.writer(), graph->device, submit_ns);
  const uint8_t flags = Run::kByRegister | (iterations <= 0 ? Run::kContinuous : 0);
  const Key device = graph->device != nullptr ? graph->device->key() : Key::none;
  Run run{at(submit_ns, graph->op, flags), device, {}, kNoAddress, graph->name};
  run.iterations = std::max(iterations, 0);
  Arguments().write_run(scope.writer(), run);
}

template <bool kInContext>
void* construct_graph(Object* self, const Object* owner, void* a, void* b, Word c) {
  static Function function("xrt::graph", Api::xrt, Role::setup);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  real<construct_graph<kInContext>>()(self, owner, a, b, c);
  call.returned();
  if (Awaitable* graph = awaitable_of(*self)) {
    graph->device = kInContext ? device_of_context(*owner) : device_of(*owner);
    graph->name = intern(*static_cast<const std::string*>(kInContext ? a : b));
  }
  return self;
}
XFERPROF_HOOK(construct_graph<false>,
              "_ZN3xrt5graphC1ERKNS_6deviceERKNS_4uuidE" XRT_STRING "NS0_11access_modeE");
XFERPROF_HOOK(construct_graph<true>, "_ZN3xrt5graphC1ERKNS_10hw_contextE" XRT_STRING "NS0_11access_modeE");

void run_graph(const Object* graph, int iterations) {
  static Function function("xrt::graph::run", Api::xrt, Role::start);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  const int64_t submit_ns = call.time_ns();
  real<run_graph>()(graph, iterations);
  call.returned();
  graph_started(scope, awaitable_of(*graph), submit_ns, iterations);
}
XFERPROF_HOOK(run_graph, "_ZN3xrt5graph3runEj");

constexpr const char* kAwaitNames[] = {"xrt::graph::wait", "xrt::graph::wait", "xrt::graph::end",
                                       "xrt::bo::async_handle::wait", "xrt::aie::buffer::wait"};

// `limit` is in cycles or milliseconds, or is not there. A timeout throws.
template <int kWhich>
void await(const Object* object, uint64_t limit) {
  static Function function(kAwaitNames[kWhich], Api::xrt, Role::wait);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  const int64_t start_ns = call.time_ns();
  real<await<kWhich>>()(object, limit);
  call.returned();
  if (Awaitable* awaited = awaitable_of(*object)) awaited->end(scope, start_ns, call.time_ns());
}
XFERPROF_HOOK(await<0>, "_ZN3xrt5graph4waitE" XRT_U64);
XFERPROF_HOOK(await<1>, "_ZN3xrt5graph4waitE" XRT_MILLISECONDS);
XFERPROF_HOOK(await<2>, "_ZN3xrt5graph3endE" XRT_U64);
XFERPROF_HOOK(await<3>, "_ZN3xrt2bo12async_handle4waitEv");
XFERPROF_HOOK(await<4>, "_ZNK3xrt3aie6buffer4waitEv");

HandleMap<Awaitable> c_graphs;

template <int kTag>
void* c_open_graph(void* device, const void* uuid, const char* name) {
  static Function function("xrtGraphOpen", Api::xrt, Role::setup);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  void* handle = real<c_open_graph<kTag>>()(device, uuid, name);
  call.returned(handle == nullptr);
  if (handle != nullptr)
    c_graphs.make(handle, [&](Awaitable& made) { made = {device_of_c_handle(device), intern(name)}; });
  return handle;
}
XFERPROF_HOOK(c_open_graph<0>, "xrtGraphOpen");
XFERPROF_HOOK(c_open_graph<1>, "xrtGraphOpenExclusive");
XFERPROF_HOOK(c_open_graph<2>, "xrtGraphOpenShared");

int c_run_graph(void* handle, int iterations) {
  static Function function("xrtGraphRun", Api::xrt, Role::start);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  const int64_t submit_ns = call.time_ns();
  const int result = real<c_run_graph>()(handle, iterations);
  if (call.returned(result, result != 0) == 0)
    graph_started(scope, c_graphs.find(handle).get(), submit_ns, iterations);
  return result;
}
XFERPROF_HOOK(c_run_graph, "xrtGraphRun");

template <class Limit, bool kEnds>
int c_await_graph(void* handle, Limit limit) {
  static Function function(kEnds                ? "xrtGraphEnd"
                           : sizeof(Limit) == 8 ? "xrtGraphWait"
                                                : "xrtGraphWaitDone",
                           Api::xrt, Role::wait);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  const int64_t start_ns = call.time_ns();
  const int result = real<c_await_graph<Limit, kEnds>>()(handle, limit);
  if (const auto graph = call.returned(result, result != 0) == 0 ? c_graphs.find(handle) : nullptr)
    graph->end(scope, start_ns, call.time_ns());
  return result;
}
XFERPROF_HOOK((c_await_graph<uint64_t, false>), "xrtGraphWait");
XFERPROF_HOOK((c_await_graph<int, false>), "xrtGraphWaitDone");
XFERPROF_HOOK((c_await_graph<uint64_t, true>), "xrtGraphEnd");

// Without an op it ends with the present call. A port moves data at the pace of its graph: it is a stream.
void record_port_transfer(const Scope& scope, int64_t time_ns, Op op, BufferInfo* buffer, int direction,
                          size_t bytes, size_t offset_bytes, uint8_t flags = Transfer::kStream) {
  if (!scope) return;
  describe(scope.writer(), buffer);
  scope.writer().write(Transfer{at(time_ns, op, flags), Key::none, key_or_none(buffer), Key::none, bytes,
                                offset_bytes, direction_of(direction)});
}

// xrt::aie::bo takes the port second, and xrt::aie::buffer the bo.
template <bool kOnBo>
void sync_port(const Object* self, const Object* other, int direction, size_t bytes, size_t offset_bytes) {
  static Function function(kOnBo ? "xrt::aie::bo::sync" : "xrt::aie::buffer::sync", Api::xrt, Role::transfer);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  record_port_transfer(scope, call.time_ns(), Op::none, buffer_of(kOnBo ? *self : *other).get(), direction,
                       bytes, offset_bytes);
  real<sync_port<kOnBo>>()(self, other, direction, bytes, offset_bytes);
  call.returned();
}
#define SYNC_ARGUMENTS "18xclBOSyncDirection" XRT_SIZE XRT_SIZE
XFERPROF_HOOK(sync_port<true>, "_ZN3xrt3aie2bo4syncE" XRT_STRING SYNC_ARGUMENTS);
XFERPROF_HOOK(sync_port<false>, "_ZNK3xrt3aie6buffer4syncENS_2boE" SYNC_ARGUMENTS);

void async_began(const Scope& scope, const Object& awaited, int64_t submit_ns, BufferInfo* buffer,
                 int direction, size_t bytes, size_t offset_bytes, uint8_t flags) {
  Awaitable* state = scope ? awaitable_of(awaited) : nullptr;
  if (state == nullptr) return;
  state->end(scope, submit_ns, submit_ns, false);
  state->begin(new_op(), submit_ns);
  record_port_transfer(scope, submit_ns, state->op, buffer, direction, bytes, offset_bytes, flags);
}

Object async_bo(const Object* bo, int direction, size_t bytes, size_t offset_bytes) {
  static Function function("xrt::bo::async", Api::xrt, Role::enqueue);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  const int64_t submit_ns = call.time_ns();
  Object handle = real<async_bo>()(bo, direction, bytes, offset_bytes);
  call.returned();
  async_began(scope, handle, submit_ns, buffer_of(*bo).get(), direction, bytes, offset_bytes, 0);
  return handle;
}
XFERPROF_HOOK(async_bo, "_ZN3xrt2bo5asyncE" SYNC_ARGUMENTS);

Object async_port_of_bo(const Object* bo, const void* port, int direction, size_t bytes,
                        size_t offset_bytes) {
  static Function function("xrt::aie::bo::async", Api::xrt, Role::enqueue);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  const int64_t submit_ns = call.time_ns();
  Object handle = real<async_port_of_bo>()(bo, port, direction, bytes, offset_bytes);
  call.returned();
  async_began(scope, handle, submit_ns, buffer_of(*bo).get(), direction, bytes, offset_bytes,
              Transfer::kStream);
  return handle;
}
XFERPROF_HOOK(async_port_of_bo, "_ZN3xrt3aie2bo5asyncE" XRT_STRING SYNC_ARGUMENTS);

void async_port(const Object* port, const Object* bo, int direction, size_t bytes, size_t offset_bytes) {
  static Function function("xrt::aie::buffer::async", Api::xrt, Role::enqueue);
  const Scope scope(Api::xrt);
  const BufferPointer buffer = buffer_of(*bo);
  Call call(scope, function);
  const int64_t submit_ns = call.time_ns();
  real<async_port>()(port, bo, direction, bytes, offset_bytes);
  call.returned();
  async_began(scope, *port, submit_ns, buffer.get(), direction, bytes, offset_bytes, Transfer::kStream);
}
XFERPROF_HOOK(async_port, "_ZNK3xrt3aie6buffer5asyncENS_2boE" SYNC_ARGUMENTS);

template <bool kOldName>
int c_sync_port(void* device, void* handle, const char* port, int direction, size_t bytes,
                size_t offset_bytes) {
  static Function function(kOldName ? "xrtSyncBOAIE" : "xrtAIESyncBO", Api::xrt, Role::transfer);
  const Scope scope(Api::xrt);
  Call call(scope, function);
  record_port_transfer(scope, call.time_ns(), Op::none, buffer_of_c_handle(handle).get(), direction, bytes,
                       offset_bytes);
  const int result = real<c_sync_port<kOldName>>()(device, handle, port, direction, bytes, offset_bytes);
  return call.returned(result, result != 0);
}
XFERPROF_HOOK(c_sync_port<true>, "xrtSyncBOAIE");
XFERPROF_HOOK(c_sync_port<false>, "xrtAIESyncBO");

}  // namespace
}  // namespace xferprof::xrt_hooks
