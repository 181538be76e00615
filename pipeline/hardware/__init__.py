"""The device, and what it can compute in."""
