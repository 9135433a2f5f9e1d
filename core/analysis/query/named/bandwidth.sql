-- Bytes and bandwidth for each device, direction and memory bank.
with pieces as (
  -- What each transfer adds to the time that those before it cover.
  select device_id, kind, direction, bank, bytes,
    max(0, end_ns - max(start_ns, coalesce(max(end_ns) over earlier, start_ns))) as new_ns
  from transfers where status = 'ok'
  window earlier as (partition by device_id, kind, direction, bank order by start_ns
                     rows between unbounded preceding and 1 preceding)
)
select
  p.device_id, p.kind, p.direction, p.bank,
  count(*) as transfers,
  sum(p.bytes) as bytes,
  case d.mode when 'hw' then sum(p.new_ns) end as busy_ns,  -- some such transfer was under way; NULL in emulation
  -- NULL in emulation and for cache syncs, whose times say nothing about a link
  case when d.mode = 'hw' and p.kind <> 'cache' and count(p.bytes) = count(*)
    then round(1.0 * sum(p.bytes) / sum(p.new_ns), 3) end as gb_per_s
from pieces p join devices d on d.id = p.device_id
group by p.device_id, p.kind, p.direction, p.bank order by p.device_id, p.kind, p.direction, p.bank;
