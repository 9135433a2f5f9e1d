-- The 20 longest times that a compute unit stood idle, with the call behind each.
select
  g.device_id, u.name as cu, g.start_ns,
  g.end_ns - g.start_ns as idle_ns,
  g.cause,
  c.name as call,
  c.file || ':' || c.line as source  -- needs a host built with -g
from idle_gaps g left join compute_units u on u.id = g.cu_id left join calls c on c.id = g.call_id
order by idle_ns desc, g.start_ns limit 20;
