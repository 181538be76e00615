select protocol, study, status, earlier_looks, created from protocols order by created
