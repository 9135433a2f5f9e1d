-- The 20 lines of the host program that spent longest in the runtime.
select
  coalesce(file || ':' || line, caller) as source,  -- a function or an address if the host lacks -g
  name,
  sum(count) as calls,
  sum(end_ns - start_ns) as total_ns
from calls where coalesce(file, caller) is not null
group by source, name order by total_ns desc, source limit 20;
