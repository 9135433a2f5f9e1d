-- For each line of the host, its transfers' time and the part of it with no run on the device.
select coalesce(c.file || ':' || c.line, c.caller) as source, count(*) as transfers,
  sum(t.duration_ns) as transfer_ns, sum(t.duration_ns - t.overlap_ns) as exposed_ns
from transfers t left join calls c on c.id = t.call_id
group by source order by exposed_ns desc, source;
