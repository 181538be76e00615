-- Every version of every study, the most recently changed study first.
select study, version, record, source, created
from studies
order by max(created) over (partition by study) desc, study, version desc
