select position, logits as row from scores where run = $key
