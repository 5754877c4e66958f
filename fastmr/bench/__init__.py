"""Seeded data sets and standard workloads, and their timing."""
