"""Scores and labels that were saved elsewhere."""
