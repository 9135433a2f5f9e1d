-- The private tables. columns.h maps rows to them; views.sql is what users see.
-- To keep rows small, texts and enumerations are numbers, and a column named *_dt is in ns after at_ns.
-- Columns and tables are only appended, and older_formats.cpp stands in for those that a file lacks. Write a
-- new table as `create table if not exists`: a file that lacks any other is damaged.

create table _transfers (
  id integer primary key, process int, thread int, device int, call int, queue int, at_ns int, queued_dt int,
  submit_dt int, start_dt int, end_dt int, end_error_ns int, sim_start_ns int, sim_end_ns int,
  sim_error_ns int, api int, start_timing int, end_timing int, status int, kind int, direction int,
  implicit int, buffer int, bank int, src_device int, src_buffer int, src_bank int, bytes int,
  offset_bytes int, hash int);
create table _runs (
  id integer primary key, process int, thread int, device int, call int, queue int, at_ns int, queued_dt int,
  submit_dt int, start_dt int, end_dt int, end_error_ns int, sim_start_ns int, sim_end_ns int,
  sim_error_ns int, api int, start_timing int, end_timing int, status int, kind int, cu_source int,
  kernel int, cu int, allowed_cus int, iterations int, since_busy_ns int, until_done_ns int, cycles int);
create table _calls (
  id integer primary key, process int, thread int, function int, site int, buffer int, detail int, status int,
  at_ns int, end_dt int, count int, result int, bytes int);
create table _run_args (
  run int, parameter int, buffer int, offset_bytes int, bytes int, primary key (run,
  parameter)) without rowid;
create table _dependencies (after int, before int, kind int, primary key (after, before)) without rowid;
create table _buffers (
  id integer primary key, device int, name int, bank int, parent int, call int, memory_kind int,
  unaligned int, bytes int, parent_offset_bytes int, alloc_ns int, free_ns int);
create table _ranges (
  id integer primary key, parent int, process int, thread int, name int, at_ns int, end_dt int);
create table if not exists _kernel_traffic (
  device int, cu int, run int, at_ns int, end_dt int, sim_start_ns int, sim_end_ns int, running_ns int,
  port int, bank int, direction int, bursts int, bytes int, active_ns int, peak_bytes_per_second int);
create table if not exists _stalls (
  device int, cu int, run int, at_ns int, end_dt int, sim_start_ns int, sim_end_ns int, running_ns int,
  kind int, source int, total_ns int);
-- Only format 1 has rows here; later ones have them in _gaps.
create table _idle_gaps (device int, cu int, call int, cause int, at_ns int, end_dt int);
-- core/analysis/derive fills the tables from here to _findings; packed_tables.h explains their shapes.
create table if not exists _states (@strip(uploading downloading computing));
create table if not exists _state_totals (
  device int, uploading int, downloading int, computing int, total_ns int);
create table if not exists _gaps (@strip(cause call));
create table if not exists _overlaps (@packed());
create table if not exists _device_idle (device int, cause int, call int, idle_ns int);
-- late_ns is by how much its operations may have ended before they were seen to.
create table if not exists _iterations (
  id integer primary key, device int, at_ns int, end_dt int, upload_ns int, compute_ns int, download_ns int,
  overlap_ns int, host_ns int, blocked_ns int, late_ns int);
-- A phase's iterations, and their medians.
create table if not exists _loops (
  phase integer primary key, first int, last int, end_dt int, upload_ns int, compute_ns int, download_ns int,
  host_ns int, late_ns int);
create table if not exists _iteration_marks (event integer primary key, value int);
create table if not exists _range_marks (event integer primary key, value int);
create table if not exists _phases (
  id integer primary key, process int, kind int, region int, at_ns int, end_dt int, runs int, iterations int,
  limited_by text);
create table if not exists _path (@strip(kind event));
create table if not exists _findings (kind text, saving_ns int, phase int, call int, whatif text);
create table if not exists _thread_states (process int, thread int, state int, at_ns int, end_dt int);
create table if not exists _samples (process int, thread int, stack int, weight_ns int, at_ns int);
create table if not exists _host_waits (at_ns int, end_dt int);
create table _texts (id integer primary key, text text);
create table _info (key text, value text);
create table _cache (key text, value text);
create table _processes (id integer primary key, host int, command int, pid int, rank int, exit_status int);
create table _devices (
  id integer primary key, name int, host int, pci_address int, runtime_index int, mode int,
  shared_memory int);
create table _compute_units (
  id integer primary key, device int, xclbin_uuid int, kernel int, name int, protocol int);
create table _cu_set_members (cu_set int, cu int);
create table _streams (from_cu int, to_cu int);
create table _xclbin_loads (device int, xclbin_uuid int, path int, start_ns int, end_ns int);
create table _queues (id integer primary key, device int, in_order int);
create table _functions (id integer primary key, name int, api int, role int);
create table _sites (id integer primary key, file int, function int, line int, outer_site int, sampled int);
create table _parameters (id integer primary key, name int, arg_index int, access int, access_source int);
create table _diagnostics (severity int, kind text, count int, message text);
create table _overlap (
  device int, span_ns int, transfer_ns int, compute_ns int, overlap_ns int, exposed_ns int, idle_ns int,
  hidden_fraction real, hidden_fraction_min real, hidden_fraction_max real, overlap_efficiency real,
  reason int);
