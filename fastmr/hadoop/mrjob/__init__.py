"""Runs mrjob scripts. `api` is what they import; the rest turns an MRJob into a Job."""
