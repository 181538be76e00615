select fusion, list(prediction order by row) as decided from predictions
where fusion in (select unnest($keys)) group by fusion
