"""Faults, load and damaged files. The suite runs a little of each, and `make stress` much more."""
