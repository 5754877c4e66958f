"""Aggregators: reducers that fold values into a small state."""
