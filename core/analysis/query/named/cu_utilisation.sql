-- How busy each compute unit was, between its device's first and last operation.
with spans as (
  select device_id, max(end_ns) - min(start_ns) as span_ns
  from (select device_id, start_ns, end_ns from transfers where status = 'ok'
        union all select device_id, start_ns, end_ns from runs where status = 'ok' and kind <> 'continuous')
  group by device_id
),
pieces as (
  -- What each run adds to the time that those before it cover.
  select cu_id, max(0, end_ns - max(start_ns, coalesce(max(end_ns) over earlier, start_ns))) as new_ns,
    sim_end_ns - sim_start_ns as simulated_ns,
    end_timing = 'bound' and end_error_ns > 0.05 * (end_ns - start_ns) as vague
  from runs where status = 'ok' and kind <> 'continuous'
  window earlier as (partition by cu_id order by start_ns rows between unbounded preceding and 1 preceding)
),
totals as (
  select cu_id, count(*) as runs, sum(new_ns) as busy_ns, sum(vague * new_ns) as vague_ns,
    case when count(simulated_ns) = count(*) then sum(simulated_ns) end as simulated_ns
  from pieces group by cu_id
)
select
  u.device_id, u.name as cu, u.kernel,
  coalesce(t.runs, 0) as runs,
  -- NULL for a CU on which no run was seen (it is unused, or it runs freely), and in software emulation
  case d.mode when 'hw' then t.busy_ns when 'hw_emu' then t.simulated_ns end as busy_ns,
  -- NULL in emulation, and if much of busy_ns comes from runs whose ends nobody saw
  case when d.mode = 'hw' and coalesce(t.vague_ns, 0) <= 0.05 * t.busy_ns
    then round(1.0 * t.busy_ns / s.span_ns, 4) end as utilisation,
  case d.mode when 'hw' then 'wall' when 'hw_emu' then 'simulated' end as clock  -- of busy_ns
from compute_units u join devices d on d.id = u.device_id
  left join totals t on t.cu_id = u.id left join spans s on s.device_id = u.device_id
order by u.device_id, u.name;
