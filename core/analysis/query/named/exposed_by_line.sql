-- For each line of the host, its transfers' time and the part of it with no run on the device.
select coalesce(file || ':' || line, caller) as source, sum(n) as transfers, sum(ns) as transfer_ns, sum(exposed) as exposed_ns
from (select c.file, c.line, c.caller, count(*) as n, sum(t.duration_ns) as ns, sum(t.duration_ns - t.overlap_ns) as exposed
      from transfers t left join calls c on c.id = t.call_id group by c.stack_id)
group by source order by exposed_ns desc, source;
