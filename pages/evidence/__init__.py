"""Pages about the selected study."""
