-- The 20 lines of the host program that spent longest in the runtime.
-- In emulation the times would be the emulator's, and are NULL.
with clock as (select nullif(not exists (select 1 from devices where mode <> 'hw'), 0) as timed)
select
  coalesce(file || ':' || line, caller) as source,  -- a function or an address if the host lacks -g
  name,
  sum(count) as calls,
  sum(timed * (end_ns - start_ns)) as total_ns
from calls, clock where coalesce(file, caller) is not null
group by source, name order by total_ns desc, source limit 20;
