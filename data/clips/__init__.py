"""Skeleton clips: readers, splits and the memory-mapped store."""
