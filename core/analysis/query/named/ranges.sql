-- The regions that the host named: how often each ran, and for how long.
-- In emulation the times would be the emulator's, and are NULL.
with clock as (select nullif(not exists (select 1 from devices where mode <> 'hw'), 0) as timed)
select
  name,
  count(*) as count,
  sum(timed * (end_ns - start_ns)) as total_ns,  -- 0 for marks
  min(timed * (end_ns - start_ns)) as min_ns,
  cast(avg(timed * (end_ns - start_ns)) as integer) as mean_ns,
  max(timed * (end_ns - start_ns)) as max_ns
from ranges, clock group by name order by total_ns desc, name;
