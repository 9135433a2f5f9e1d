-- The regions that the host named: how often each ran, and for how long.
select
  name,
  count(*) as count,
  sum(end_ns - start_ns) as total_ns,  -- 0 for marks
  min(end_ns - start_ns) as min_ns,
  cast(avg(end_ns - start_ns) as integer) as mean_ns,
  max(end_ns - start_ns) as max_ns
from ranges group by name order by total_ns desc, name;
