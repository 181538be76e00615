-- The timings on a test set's samples, whichever study took them, in the order that they arrived.
select work, timing, record
from timed_work join timings using (timing)
where test_set in (from sharing_samples($test_set))
group by all
order by min(arrival)
