select replicate as position, clusters as row from draws where protocol = $key
