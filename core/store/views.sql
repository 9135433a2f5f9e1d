-- The public views, described in docs/schema.md. Columns are only ever appended.
-- schema.cpp says what each word with an @ stands for.

create view transfers as select
  @common(), @TransferKind(o.kind) as kind, @Direction(o.direction) as direction, o.bytes,
  o.buffer as buffer_id, o.offset_bytes, @text(o.bank) as bank, o.src_device as src_device_id,
  o.src_buffer as src_buffer_id, @text(o.src_bank) as src_bank, o.sim_error_ns, o.implicit,
  @derived()
from _transfers o;

create view runs as select
  @common(), @text(o.kernel) as kernel, o.cu as cu_id,
  (select @text(u.name) from _compute_units u where u.id = o.cu) as cu, @CuSource(o.cu_source) as cu_source,
  o.sim_error_ns, @RunKind(o.kind) as kind, o.at_ns + o.end_dt - o.since_busy_ns as last_busy_ns,
  o.at_ns + o.end_dt + o.until_done_ns as first_done_ns,
  @derived(), o.cycles,
  (select min(o.end_dt - o.start_dt, cast(i.value as integer)) from _info i, _devices d
   where d.id = o.device and @DeviceMode(d.mode) = 'hw'
     and @text(d.name) = (select value from _info where key = 'calibrated_device')
     and i.key = case when @Timing(o.start_timing) = 'device' and @Timing(o.end_timing) = 'device'
                      then 'calibrated_timed_dispatch_ns'
                      when o.start_dt > o.submit_dt then 'calibrated_queued_dispatch_ns'
                      else 'calibrated_dispatch_ns' end) as dispatch_ns
from _runs o;

create view calls as select
  c.id, c.process as process_id, c.thread as thread_id,
  (select @text(f.name) from _functions f where f.id = c.function) as name,
  c.at_ns as start_ns, c.at_ns + c.end_dt as end_ns, c.count, c.result,
  (select @text(s.file) from _sites s where s.id = c.site) as file,
  (select s.line from _sites s where s.id = c.site) as line,
  (select @text(s.function) from _sites s where s.id = c.site) as caller,
  (select @CallRole(f.role) from _functions f where f.id = c.function) as role,
  @Status(c.status) as status, c.buffer as buffer_id, c.bytes, @text(c.detail) as detail,
  c.end_dt as duration_ns, @marked(_iteration_marks c.id) as iteration_id, @marked(_range_marks c.id) as range_id,
  c.site as stack_id
from _calls c;

create view buffers as select
  b.id, b.device as device_id, @text(b.name) as name, b.bytes, @text(b.bank) as bank,
  @MemoryKind(b.memory_kind) as memory_kind, b.parent as parent_id, b.alloc_ns, b.free_ns, b.call as call_id,
  b.parent_offset_bytes
from _buffers b;

create view run_args as select
  a.run as run_id, p.arg_index, @text(p.name) as name, a.buffer as buffer_id, a.offset_bytes, a.bytes,
  @Access(p.access) as access, @AccessSource(p.access_source) as access_source
from _run_args a join _parameters p on p.id = a.parameter;

create view kernel_traffic as select
  k.device as device_id, k.cu as cu_id, @text(k.port) as port, @text(k.bank) as bank,
  @PortDirection(k.direction) as direction, k.bursts, k.bytes, k.at_ns as start_ns,
  k.at_ns + k.end_dt as end_ns, k.sim_start_ns, k.sim_end_ns, k.run as run_id, k.running_ns, k.active_ns,
  k.peak_bytes_per_second
from _kernel_traffic k;

create view stalls as select
  s.device as device_id, s.cu as cu_id, @StallKind(s.kind) as kind, s.total_ns, s.at_ns as start_ns,
  s.at_ns + s.end_dt as end_ns, s.sim_start_ns, s.sim_end_ns, s.run as run_id, s.running_ns,
  @StallSource(s.source) as source
from _stalls s;

create view dependencies as select
  d.before as before_id, d.after as after_id, @DependencyKind(d.kind) as kind
from _dependencies d;

create view ranges as select
  r.id, r.parent as parent_id, r.process as process_id, r.thread as thread_id, @text(r.name) as name,
  r.at_ns as start_ns, r.at_ns + r.end_dt as end_ns, r.end_dt as duration_ns
from _ranges r;

create view frames as select
  f.stack_id, f.depth, @text(s.function) as function, @text(s.file) as file, s.line
from (
  with recursive chain (stack_id, depth, site) as (
    select id, 0, id from _sites
    union all
    select stack_id, depth + 1, outer_site from chain join _sites on id = site where outer_site < id)
  select * from chain) f
join _sites s on s.id = f.site;

create view samples as select
  s.process as process_id, s.thread as thread_id, s.at_ns as time_ns, s.weight_ns, s.stack as stack_id
from _samples s;

create view thread_states as select
  s.process as process_id, s.thread as thread_id, s.at_ns as start_ns, s.at_ns + s.end_dt as end_ns,
  @HostState(s.state) as state
from _thread_states s;

create view devices as select
  d.id, @text(d.name) as name, @text(d.host) as host, @text(d.pci_address) as pci_address,
  @DeviceMode(d.mode) as mode, d.shared_memory
from _devices d;

create view compute_units as select
  u.id, u.device as device_id, @text(u.xclbin_uuid) as xclbin_uuid, @text(u.kernel) as kernel,
  @text(u.name) as name, @text(u.protocol) as protocol
from _compute_units u;

create view xclbin_loads as select
  l.device as device_id, @text(l.xclbin_uuid) as xclbin_uuid, @text(l.path) as path, l.start_ns, l.end_ns
from _xclbin_loads l;

create view processes as select
  p.id, @text(p.host) as host, p.pid, p.rank, @text(p.command) as command, p.exit_status
from _processes p;

create view trace_info as select key, value from _info;

create view diagnostics as select
  @Severity(d.severity) as severity, d.kind, d.count, d.message
from _diagnostics d;

create view overlap as select
  o.device as device_id, o.span_ns, o.transfer_ns, o.compute_ns, o.overlap_ns, o.exposed_ns, o.idle_ns,
  o.hidden_fraction, o.hidden_fraction_min, o.hidden_fraction_max, o.overlap_efficiency,
  @text(o.reason) as reason
from _overlap o;

create view idle_gaps as select
  g.device as device_id, g.cu as cu_id, g.at_ns as start_ns, g.at_ns + g.end_dt as end_ns,
  @IdleCause(g.cause) as cause, g.call as call_id
from @gaps() g;

create view device_idle as select
  i.device as device_id, @IdleCause(i.cause) as cause, i.call as call_id, i.idle_ns
from _device_idle i;

create view device_states as select
  s.lane as device_id, @stretch_times(), @slot(uploading) as uploading, @slot(downloading) as downloading,
  @slot(computing) as computing
from @stretches(_states);

create view state_totals as select
  t.device as device_id, t.uploading, t.downloading, t.computing, t.total_ns
from _state_totals t;

create view phases as select
  p.id, p.process as process_id,
  coalesce(@text(p.region), case p.kind when 0 then 'set-up' when 1 then 'host work' when 3 then 'end' end,
           case when p.iterations then 'loop' when p.runs then 'single pass' else 'transfers' end) as name,
  p.at_ns as start_ns, p.at_ns + p.end_dt as end_ns, p.iterations, p.limited_by
from _phases p;

-- An iteration is slow if it takes a tenth longer than its phase's median. The stage that exceeds its own
-- median most is the cause, if that explains a third of the excess.
create view iterations as select
  i.id, l.phase as phase_id, i.id - l.first as number, i.at_ns as start_ns, i.at_ns + i.end_dt as end_ns,
  i.end_dt as duration_ns, i.upload_ns, i.compute_ns, i.download_ns, i.overlap_ns, i.host_ns, i.blocked_ns,
  case when i.end_dt - l.end_dt > l.end_dt / 10 then
    case max(i.upload_ns - l.upload_ns, i.compute_ns - l.compute_ns, i.download_ns - l.download_ns,
             max(i.host_ns - l.host_ns, (i.end_dt - l.end_dt) / 3) + max(0, i.late_ns - l.late_ns))
      when i.compute_ns - l.compute_ns then 'compute' when i.upload_ns - l.upload_ns then 'upload'
      when i.download_ns - l.download_ns then 'download'
      when i.host_ns - l.host_ns + max(0, i.late_ns - l.late_ns) then 'host'
      else 'waiting' end
  end as slow_because
from _loops l cross join _iterations i on i.id between l.first and l.last;

create view critical_path as select
  s.first + k.n as position,
  case @slot(kind) when 0 then 'upload' when 1 then 'compute' when 2 then 'download' when 3 then 'copy'
    when 4 then 'host' when 5 then 'call' when 6 then 'latency' when 7 then 'profiler' end as kind,
  @stretch_times(),
  coalesce((select o.call from _transfers o where o.id = @slot(event)),
           (select o.call from _runs o where o.id = @slot(event)),
           (select c.id from _calls c where c.id = @slot(event))) as call_id
from @stretches(_path);

create view findings as select
  f.kind, f.saving_ns, f.phase as phase_id, f.call as call_id, f.whatif
from _findings f;
