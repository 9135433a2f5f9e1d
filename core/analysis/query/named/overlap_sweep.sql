-- The overlap's times worked out from the rows, as a start for your own definition or for a part of a trace.
-- It takes every time at its face value; the view `overlap` also knows when they cannot be trusted.
with work as (
  select device_id, start_ns, end_ns, 1 as transfer, 0 as run from transfers
  where status = 'ok' and kind = 'dma' and direction <> 'd2d'
  union all
  select device_id, start_ns, end_ns, 0, 1 from runs where status = 'ok' and kind <> 'continuous'
),
edges as (
  select device_id, start_ns as at_ns, transfer, run from work
  union all
  select device_id, end_ns, -transfer, -run from work
),
-- From each edge to the next, the number of transfers and runs in flight is constant.
slices as (
  select device_id, lead(at_ns) over sweep - at_ns as length_ns,
    sum(transfer) over sweep as transfers, sum(run) over sweep as runs
  from edges where at_ns is not null and device_id in (select id from devices where mode = 'hw')  -- not in emulation
  window sweep as (partition by device_id order by at_ns rows unbounded preceding)
)
select
  device_id,
  sum(length_ns) as span_ns,                                    -- first start to last end
  sum(length_ns * (transfers > 0)) as transfer_ns,
  sum(length_ns * (runs > 0)) as compute_ns,
  sum(length_ns * (transfers > 0 and runs > 0)) as overlap_ns,  -- both at once
  sum(length_ns * (transfers > 0 and runs = 0)) as exposed_ns,  -- transfers alone
  sum(length_ns * (transfers = 0 and runs = 0)) as idle_ns      -- neither
from slices group by device_id order by device_id;
