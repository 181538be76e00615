select run, weights, provenance, created from runs where run in (select unnest($runs))
