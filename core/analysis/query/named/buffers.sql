-- Each buffer's traffic, the busiest first.
with moved as (
  select buffer_id, sum(direction = 'h2d') as uploads, sum(direction = 'd2h') as downloads,
    sum(bytes) as moved_bytes
  from transfers where status = 'ok' group by buffer_id
),
used as (
  select a.buffer_id, count(distinct r.id) as runs from run_args a join runs r on r.id = a.run_id group by a.buffer_id
)
select
  b.id, b.name, b.bank, b.bytes,
  coalesce(m.uploads, 0) as uploads,
  coalesce(m.downloads, 0) as downloads,
  case when m.buffer_id is null then 0 else m.moved_bytes end as moved_bytes,
  coalesce(u.runs, 0) as runs  -- that were given this very buffer; its sub-buffers have their own rows
from buffers b left join moved m on m.buffer_id = b.id left join used u on u.buffer_id = b.id
order by moved_bytes desc, b.id;
