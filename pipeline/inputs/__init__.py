"""From a stored clip to a network's input."""
