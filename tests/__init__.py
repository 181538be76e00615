"""Tests. Their data is simulated, or read from ../shared."""
