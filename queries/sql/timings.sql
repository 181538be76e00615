select timing, record from timings where study = $study order by created
