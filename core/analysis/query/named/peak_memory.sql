-- The most memory that buffers held at once in each bank.
with owned as (select * from buffers where parent_id is null and alloc_ns is not null),
changes as (
  select device_id, bank, alloc_ns as at_ns, bytes from owned
  union all select device_id, bank, free_ns, -bytes from owned where free_ns is not null
),
levels as (
  select device_id, bank, at_ns, sum(bytes) over (partition by device_id, bank order by at_ns) as held_bytes
  from changes
)
select
  device_id, bank,
  max(held_bytes) as peak_bytes,
  at_ns  -- when that peak was reached
from levels group by device_id, bank order by device_id, bank;
