-- The 20 transfers that spent longest with no run on their device.
-- A clock that ticks only while nothing runs is read at both ends of each transfer.
with link as (
  select * from transfers where status = 'ok' and kind = 'dma' and direction <> 'd2d' and start_ns is not null
),
compute as (select * from runs where status = 'ok' and kind <> 'continuous' and start_ns is not null),
edges as (
  select device_id, start_ns as at_ns, 0 as run, id, -1 as side from link
  union all select device_id, end_ns, 0, id, 1 from link
  union all select device_id, start_ns, 1, null, 0 from compute
  union all select device_id, end_ns, -1, null, 0 from compute
),
slices as (
  select device_id, at_ns, id, side, (at_ns - lag(at_ns) over sweep) * (sum(run) over sweep = run) as free_ns
  from edges window sweep as (partition by device_id order by at_ns rows unbounded preceding)
),
readings as (
  select id, side * coalesce(sum(free_ns) over (partition by device_id order by at_ns), 0) as clock_ns
  from slices
),
worst as (
  select id, sum(clock_ns) as exposed_ns from readings where id is not null
  group by id having exposed_ns > 0 order by exposed_ns desc, id limit 20
)
select
  t.id, t.direction, t.bytes, t.start_ns,
  t.end_ns - t.start_ns as length_ns,
  w.exposed_ns,                     -- the part of length_ns without compute
  b.name as buffer,
  c.file || ':' || c.line as source -- where the host asked for it
from worst w join transfers t on t.id = w.id
  left join buffers b on b.id = t.buffer_id left join calls c on c.id = t.call_id
order by w.exposed_ns desc, t.id;
