"""Finds the cheapest system that passes a protocol. docs/search.md explains the method."""
