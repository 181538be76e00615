select sample_id, text, created from notes where study = $study order by created
