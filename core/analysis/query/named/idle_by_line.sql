-- Why no compute unit of a device ran, and which line of the host was behind it.
select i.device_id, i.cause, coalesce(c.file || ':' || c.line, c.caller) as source, sum(i.idle_ns) as idle_ns
from device_idle i left join calls c on c.id = i.call_id
group by 1, 2, 3 order by idle_ns desc, 1, 2, 3;
