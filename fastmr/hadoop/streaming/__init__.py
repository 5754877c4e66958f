"""Runs Hadoop Streaming jobs, whose mappers and reducers are commands."""
