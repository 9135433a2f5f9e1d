-- How long 0, 1, 2... compute units of each device were busy.
select device_id, computing as busy_cus, sum(end_ns - start_ns) as total_ns
from device_states where device_id in (select id from devices where mode = 'hw')  -- not in emulation
group by device_id, computing order by device_id, computing;
