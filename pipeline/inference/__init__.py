"""Runs trained networks on clips."""
