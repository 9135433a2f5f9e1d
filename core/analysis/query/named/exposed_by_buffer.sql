-- For each buffer, its transfers' time and the part of it with no run on the device.
select buffer_id, (select name from buffers where id = buffer_id) as name, count(*) as transfers,
  sum(duration_ns) as transfer_ns, sum(duration_ns - overlap_ns) as exposed_ns
from transfers group by buffer_id order by exposed_ns desc, buffer_id;
