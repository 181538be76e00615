select weights, epoch, metric, value from curves where weights in (select unnest($weights))
order by epoch, metric
