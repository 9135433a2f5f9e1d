-- How long 0, 1, 2... compute units of each device were busy.
select device_id, computing as busy_cus, sum(end_ns - start_ns) as total_ns
from device_states group by device_id, computing order by device_id, computing;
