-- Each device's overlap beside that of another trace, given as --with other=TRACE.
select a.device_id, a.span_ns, b.span_ns as other_span_ns, a.exposed_ns, b.exposed_ns as other_exposed_ns,
  round(a.hidden_fraction, 4) as hidden_fraction, round(b.hidden_fraction, 4) as other_hidden_fraction
from overlap a join other.overlap b using (device_id)
where device_id in (select id from devices where mode = 'hw' intersect select id from other.devices where mode = 'hw')
order by a.device_id;
