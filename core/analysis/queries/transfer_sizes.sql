-- DMA transfers by size: small ones pay the link's latency and get little of its bandwidth.
with recursive classes (from_bytes, below_bytes) as (
  select 0, 1024
  union all select below_bytes, below_bytes * 4 from classes where below_bytes < 1 << 50
)
select
  t.device_id, t.direction, c.from_bytes, c.below_bytes,
  count(*) as transfers,
  sum(t.bytes) as bytes,
  cast(avg(t.end_ns - t.start_ns) as integer) as mean_ns,
  -- as one transfer sees it; NULL in emulation
  case d.mode when 'hw' then round(1.0 * sum(t.bytes) / sum(t.end_ns - t.start_ns), 3) end as gb_per_s
from transfers t join devices d on d.id = t.device_id
  join classes c on t.bytes >= c.from_bytes and t.bytes < c.below_bytes
where t.status = 'ok' and t.kind = 'dma'
group by t.device_id, t.direction, c.from_bytes order by t.device_id, t.direction, c.from_bytes;
