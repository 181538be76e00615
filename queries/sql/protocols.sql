select protocol, study, status, earlier_looks,
       case when bundled.protocol is null then created else frozen end
from protocols left join bundled_protocols as bundled using (protocol)
order by created
