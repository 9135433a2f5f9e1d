-- Why each compute unit stood idle, and for how long.
select
  g.device_id, u.name as cu, g.cause,
  count(*) as gaps,
  sum(g.end_ns - g.start_ns) as idle_ns,
  max(g.end_ns - g.start_ns) as longest_ns
from idle_gaps g left join compute_units u on u.id = g.cu_id
group by g.device_id, g.cu_id, g.cause order by g.device_id, u.name, idle_ns desc;
