"""The read side: SQL, and statistics as pure functions."""
