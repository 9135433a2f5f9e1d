-- For each named region, its transfers' time and the part of it with no run on the device.
select r.name as region, count(*) as transfers,
  sum(t.duration_ns) as transfer_ns, sum(t.duration_ns - t.overlap_ns) as exposed_ns
from transfers t left join ranges r on r.id = t.range_id
group by region order by exposed_ns desc, region;
