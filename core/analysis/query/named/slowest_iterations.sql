-- The ten slowest iterations, and what was slow in each.
select phase_id, number, start_ns, duration_ns, slow_because, upload_ns, compute_ns, download_ns, host_ns
from iterations order by duration_ns desc, id limit 10;
