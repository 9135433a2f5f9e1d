-- The 20 runs that had been finished for longest when the host first asked about them.
with asked as (
  -- With min(), SQLite takes the other columns from the earliest call.
  select d.before_id, min(c.start_ns) as asked_ns, c.name, c.file, c.line
  from dependencies d join calls c on c.id = d.after_id where d.kind = 'wait' group by d.before_id
)
select
  r.id, r.kernel, r.end_ns,
  a.asked_ns - r.end_ns as late_ns,
  a.name as call,
  a.file || ':' || a.line as source
from asked a join runs r on r.id = a.before_id
where r.status = 'ok' and a.asked_ns > r.end_ns
  and r.device_id in (select id from devices where mode = 'hw')  -- not in emulation
order by late_ns desc, r.id limit 20;
