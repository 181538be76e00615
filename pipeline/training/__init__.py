"""Trains networks, alone or with ACFL."""
