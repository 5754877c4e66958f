"""Partitioning, collecting, spilling and merging records."""
