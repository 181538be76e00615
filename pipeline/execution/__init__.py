"""Does the tasks that are missing, here or on a cluster, and reports their progress."""
