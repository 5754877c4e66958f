"""Sorts SequenceFiles by key."""

import fastmr

job = fastmr.Job(
    input_format=fastmr.SequenceFileInputFormat(), output_format=fastmr.SequenceFileOutputFormat()
)
