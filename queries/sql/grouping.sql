select levels, codes from groupings where digest = $key
