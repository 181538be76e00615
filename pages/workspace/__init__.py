"""Pages about the workspace."""
