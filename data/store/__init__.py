"""The workspace and its DuckDB file."""
