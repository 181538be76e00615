"""All that runs a network."""
