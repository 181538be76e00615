"""Paired timings of two systems."""
