// Maps each kind of row to its table in tables.sql, column by column. Private to the store.
#pragma once

#include <type_traits>

#include "core/store/catalog.h"
#include "core/store/rows.h"

namespace xferprof::columns {

// A visitor has operator()(fields...), anchor(time) for at_ns, and after_anchor(times...) for the *_dt
// columns. Layout<Row>::visit goes through the columns in the order of the table.
template <class Row>
struct Layout;

template <class V, class R>
void visit_operation(V& v, R& r) {
  v(r.id, r.process, r.thread, r.device, r.call, r.queue);
  Ns at_ns = known(r.start_ns) ? r.start_ns : known(r.submit_ns) ? r.submit_ns : r.queued_ns;
  if (!known(at_ns)) at_ns = r.end_ns;
  v.anchor(at_ns);
  v.after_anchor(r.queued_ns, r.submit_ns, r.start_ns, r.end_ns);
  v(r.end_error_ns, r.sim_start_ns, r.sim_end_ns, r.sim_error_ns, r.api, r.start_timing, r.end_timing,
    r.status);
}

template <class V, class R>
void visit_span(V& v, R& r) {
  v.anchor(r.start_ns);
  v.after_anchor(r.end_ns);
}

template <class V, class R>
void visit_activity(V& v, R& r) {
  v(r.device, r.cu, r.run);
  visit_span(v, r);
  v(r.sim_start_ns, r.sim_end_ns, r.running_ns);
}

#define XFERPROF_LAYOUT(Row, table, ...)         \
  template <>                                    \
  struct Layout<Row> {                           \
    static constexpr const char* kTable = table; \
    template <class V, class R>                  \
    static void visit(V& v, R& r) {              \
      __VA_ARGS__;                               \
    }                                            \
  }

XFERPROF_LAYOUT(Transfer, "_transfers", visit_operation(v, r),
                v(r.kind, r.direction, r.implicit, r.buffer, r.bank, r.src_device, r.src_buffer, r.src_bank,
                  r.bytes, r.offset_bytes, r.hash));
XFERPROF_LAYOUT(Run, "_runs", visit_operation(v, r),
                v(r.kind, r.cu_source, r.kernel, r.cu, r.allowed_cus, r.iterations, r.since_busy_ns,
                  r.until_done_ns, r.cycles));
XFERPROF_LAYOUT(Call, "_calls",
                v(r.id, r.process, r.thread, r.function, r.site, r.buffer, r.detail, r.status),
                visit_span(v, r), v(r.count, r.result, r.bytes));
XFERPROF_LAYOUT(RunArg, "_run_args", v(r.run, r.parameter, r.buffer, r.offset_bytes, r.bytes));
XFERPROF_LAYOUT(Dependency, "_dependencies", v(r.after, r.before, r.kind));
XFERPROF_LAYOUT(Buffer, "_buffers",
                v(r.id, r.device, r.name, r.bank, r.parent, r.call, r.memory_kind, r.unaligned, r.bytes,
                  r.parent_offset_bytes, r.alloc_ns, r.free_ns));
XFERPROF_LAYOUT(Range, "_ranges", v(r.id, r.parent, r.process, r.thread, r.name), visit_span(v, r));
XFERPROF_LAYOUT(KernelTraffic, "_kernel_traffic", visit_activity(v, r),
                v(r.port, r.bank, r.direction, r.bursts, r.bytes, r.active_ns, r.peak_bytes_per_second));
XFERPROF_LAYOUT(Stall, "_stalls", visit_activity(v, r), v(r.kind, r.source, r.total_ns));
XFERPROF_LAYOUT(StateSpan, "_thread_states", v(r.process, r.thread, r.state), visit_span(v, r));
XFERPROF_LAYOUT(StackSample, "_samples", v(r.process, r.thread, r.stack, r.weight_ns), v.anchor(r.time_ns));
XFERPROF_LAYOUT(HostWait, "_host_waits", visit_span(v, r));
XFERPROF_LAYOUT(IdleGap, "_idle_gaps", v(r.device, r.cu, r.call, r.cause), visit_span(v, r));

XFERPROF_LAYOUT(Process, "_processes", v(r.id, r.host, r.command, r.pid, r.rank, r.exit_status));
XFERPROF_LAYOUT(Device, "_devices", v(r.id, r.name, r.host, r.pci_address, r.index, r.mode, r.shared_memory));
XFERPROF_LAYOUT(ComputeUnit, "_compute_units",
                v(r.id, r.device, r.xclbin_uuid, r.kernel, r.name, r.protocol));
XFERPROF_LAYOUT(CuSetMember, "_cu_set_members", v(r.set, r.cu));
XFERPROF_LAYOUT(Stream, "_streams", v(r.from, r.to));
XFERPROF_LAYOUT(XclbinLoad, "_xclbin_loads", v(r.device, r.xclbin_uuid, r.path, r.start_ns, r.end_ns));
XFERPROF_LAYOUT(Queue, "_queues", v(r.id, r.device, r.in_order));
XFERPROF_LAYOUT(Function, "_functions", v(r.id, r.name, r.api, r.role));
XFERPROF_LAYOUT(Site, "_sites", v(r.id, r.file, r.function, r.line, r.outer, r.sampled));
XFERPROF_LAYOUT(Parameter, "_parameters", v(r.id, r.name, r.index, r.access, r.access_source));
XFERPROF_LAYOUT(Diagnostic, "_diagnostics", v(r.severity, r.kind, r.count, r.message));
XFERPROF_LAYOUT(OverlapRow, "_overlap",
                v(r.device, r.span_ns, r.transfer_ns, r.compute_ns, r.overlap_ns, r.exposed_ns, r.idle_ns,
                  r.hidden_fraction, r.hidden_fraction_min, r.hidden_fraction_max, r.overlap_efficiency,
                  r.reason));

#undef XFERPROF_LAYOUT

// Calls `action` with each of the catalog's tables that has a Layout.
template <class C, class Action>
void for_each_table(C& catalog, Action action) {
  const auto each = [&](auto&... tables) { (action(tables), ...); };
  each(catalog.processes, catalog.devices, catalog.compute_units, catalog.cu_set_members, catalog.streams,
       catalog.xclbin_loads, catalog.queues, catalog.functions, catalog.sites, catalog.parameters,
       catalog.diagnostics, catalog.overlap);
}

template <class Field>
constexpr bool kIsId = std::is_enum_v<Field> && sizeof(Field) == sizeof(uint32_t);

}  // namespace xferprof::columns
