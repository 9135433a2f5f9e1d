-- Each process of a cluster job: the one that waits least in MPI is the one that the others wait for.
-- In emulation the times would be the emulator's, and are NULL.
with clock as (select nullif(not exists (select 1 from devices where mode <> 'hw'), 0) as timed),
mpi as (
  select process_id, count(*) as calls, sum(end_ns - start_ns) as mpi_ns from calls where role = 'mpi'
  group by process_id
),
work as (
  select process_id, count(*) as runs, sum(end_ns - start_ns) as run_ns, max(end_ns) as last_run_end_ns
  from runs where status = 'ok' group by process_id
)
select
  p.rank, p.host, p.pid,
  coalesce(w.runs, 0) as runs,
  timed * w.run_ns as run_ns,  -- a sum: runs on several CUs add up
  timed * w.last_run_end_ns as last_run_end_ns,
  coalesce(m.calls, 0) as mpi_calls,
  timed * m.mpi_ns as mpi_ns
from clock, processes p left join mpi m on m.process_id = p.id left join work w on w.process_id = p.id
order by p.rank, p.id;
