-- The median, the 99th percentile and the longest of each loop's iterations.
select phase_id, count(*) as iterations, round(median(duration_ns)) as p50_ns,
  round(percentile(duration_ns, 99)) as p99_ns, max(duration_ns) as max_ns
from iterations group by phase_id order by phase_id;
