"""The record-level work of Hadoop Streaming commands and mrjob scripts."""
