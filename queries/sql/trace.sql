select * exclude (timing) from traces where timing = $key order by regime, process, clip, role, stage
