-- Whatever failed or never finished: after a crash or a hang, what was pending.
select
  id, 'transfer' as what, direction || coalesce(' of ' || bytes || ' bytes', '') as name, status,
  coalesce(queued_ns, submit_ns, start_ns) as asked_ns, process_id, thread_id
from transfers where status <> 'ok'
union all
select id, 'run', kernel, status, coalesce(queued_ns, submit_ns, start_ns), process_id, thread_id
from runs where status <> 'ok'
union all
select id, 'call', name, status, start_ns, process_id, thread_id from calls where status <> 'ok'
order by asked_ns, id;
