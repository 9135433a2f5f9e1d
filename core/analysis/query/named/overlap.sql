-- How much of each device's transfer time is hidden behind compute.
select
  o.device_id,
  d.name as device,
  o.transfer_ns,                                         -- some upload or download was under way
  o.compute_ns,                                          -- some run was under way
  o.exposed_ns,                                          -- the part of transfer_ns without compute
  round(o.hidden_fraction, 4) as hidden_fraction,        -- the part with compute, as a share
  round(o.overlap_efficiency, 4) as overlap_efficiency,  -- 1 for a perfect pipeline
  o.reason                                               -- why the two ratios are NULL, if they are
from overlap o join devices d on d.id = o.device_id
order by o.device_id;
