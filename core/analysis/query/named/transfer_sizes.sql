-- DMA transfers by size: small ones pay the link's latency and get little of its bandwidth.
with recursive classes (from_bytes, below_bytes) as (
  select 0, 1024
  union all select below_bytes, below_bytes * 4 from classes where below_bytes < 1 << 50
),
-- A transfer's own time leaves out its wait behind the one that ended before it.
served as (
  select device_id, direction, bytes,
    end_ns - max(start_ns, lag(end_ns, 1, start_ns) over (partition by device_id, direction order by end_ns)) as own_ns
  from transfers where status = 'ok' and kind = 'dma'
)
select
  t.device_id, t.direction, c.from_bytes, c.below_bytes,
  count(*) as transfers,
  sum(t.bytes) as bytes,
  -- Both are NULL in emulation.
  case d.mode when 'hw' then cast(avg(t.own_ns) as integer) end as mean_ns,
  case d.mode when 'hw' then round(1.0 * sum(t.bytes) / sum(t.own_ns), 3) end as gb_per_s
from served t join devices d on d.id = t.device_id
  join classes c on t.bytes >= c.from_bytes and t.bytes < c.below_bytes
group by t.device_id, t.direction, c.from_bytes order by t.device_id, t.direction, c.from_bytes;
