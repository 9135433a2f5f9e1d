-- The 20 iterations whose uploads and downloads spent longest with no run on the device.
select phase_id, number, upload_ns + download_ns as transfer_ns,
  upload_ns + download_ns - overlap_ns as exposed_ns
from iterations order by exposed_ns desc, id limit 20;
