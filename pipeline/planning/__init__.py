"""Turns a study file into keyed tasks."""
