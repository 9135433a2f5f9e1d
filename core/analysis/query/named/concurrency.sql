-- How long 0, 1, 2... compute units of each device were busy.
select device_id, computing as busy_cus, sum(total_ns) as total_ns
from state_totals where device_id in (select id from devices where mode = 'hw')  -- not in emulation
group by device_id, computing order by device_id, computing;
