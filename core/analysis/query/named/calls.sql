-- The host's time in each function of the runtime.
select
  name,
  sum(count) as calls,                 -- one row of `calls` may stand for a burst of polls
  sum(end_ns - start_ns) as total_ns,  -- a sum over threads; it includes calls made inside these
  max(end_ns - start_ns) as longest_ns,
  sum(status = 'error') as errors
from calls group by name order by total_ns desc, name;
