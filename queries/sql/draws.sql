select replicate as position, clusters as row from draws
where protocol = $key and replicate >= $first and replicate < $stop
