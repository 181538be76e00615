select sample_id, label from samples where sample_set = $key order by position
