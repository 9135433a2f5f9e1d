-- The 20 transfers that spent longest with no run on their device.
with worst as (
  select id, duration_ns - overlap_ns as exposed_ns from transfers
  where kind = 'dma' and direction <> 'd2d' and exposed_ns > 0 order by exposed_ns desc, id limit 20
)
select
  t.id, t.direction, t.bytes, t.start_ns,
  t.duration_ns as length_ns,
  w.exposed_ns,                     -- the part of length_ns without compute
  b.name as buffer,
  c.file || ':' || c.line as source -- where the host asked for it
from worst w join transfers t on t.id = w.id
  left join buffers b on b.id = t.buffer_id left join calls c on c.id = t.call_id
order by w.exposed_ns desc, t.id;
