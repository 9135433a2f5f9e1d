-- The host's time in each function of the runtime.
-- In emulation the times would be the emulator's, and are NULL.
with clock as (select nullif(not exists (select 1 from devices where mode <> 'hw'), 0) as timed)
select
  name,
  sum(count) as calls,                 -- one row of `calls` may stand for a burst of polls
  sum(timed * (end_ns - start_ns)) as total_ns,  -- a sum over threads; it includes calls made inside these
  max(timed * (end_ns - start_ns)) as longest_ns,
  sum(status = 'error') as errors
from calls, clock group by name order by total_ns desc, name;
