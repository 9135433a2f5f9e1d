-- Each kernel's runs: how many, how long, and how long they waited for a CU.
with timed as (
  select r.device_id, r.kernel,
    case d.mode when 'hw_emu' then 'simulated' when 'hw' then 'wall' end as clock,  -- software emulation has none
    case d.mode when 'hw_emu' then r.sim_end_ns - r.sim_start_ns when 'hw' then r.end_ns - r.start_ns end as length_ns,
    case when d.mode = 'hw' then r.start_ns - r.submit_ns end as waited_ns,
    r.end_timing = 'bound' and d.mode = 'hw' as bounded
  from runs r join devices d on d.id = r.device_id where r.status = 'ok' and r.kind <> 'continuous'
)
select
  device_id, kernel, clock,
  count(*) as runs,
  sum(length_ns) as total_ns,                      -- a sum: runs on several CUs add up
  min(length_ns) as min_ns,
  cast(avg(length_ns) as integer) as mean_ns,
  max(length_ns) as max_ns,
  cast(avg(waited_ns) as integer) as mean_wait_ns, -- from submission to start
  coalesce(sum(bounded), 0) as upper_bounds        -- runs that may have been shorter than they look
from timed group by device_id, kernel order by total_ns desc, device_id, kernel;
