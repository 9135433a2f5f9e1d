-- For each memory bank, its transfers' time and the part of it with no run on the device.
select device_id, bank, count(*) as transfers,
  sum(duration_ns) as transfer_ns, sum(duration_ns - overlap_ns) as exposed_ns
from transfers group by device_id, bank order by exposed_ns desc, device_id, bank;
