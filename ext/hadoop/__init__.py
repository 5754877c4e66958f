"""Hadoop's binary formats: Writables, and the records of SequenceFiles."""
