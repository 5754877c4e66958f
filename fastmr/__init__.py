"""MapReduce for Python at native speed."""

from typing import TYPE_CHECKING

from fastmr._ext.aggregate.extremes import Max, Min, TopK
from fastmr._ext.aggregate.sums import Count, Mean, Sum
from fastmr._ext.serial.datastream import DataInput, DataOutput, Writable
from fastmr._ext.shuffle.partition import hash_partition
from fastmr._ext.task.context import Context
from fastmr.conf import Conf
from fastmr.engine.session import Session
from fastmr.errors import FastmrError, JobError, RecordError, UsageError
from fastmr.formats.base import InputFormat, OutputFormat, Split
from fastmr.formats.memory import Records
from fastmr.formats.text import KeyValueTextInputFormat, TextInputFormat, TextOutputFormat
from fastmr.inputs import Input
from fastmr.job import Job
from fastmr.result import Result
from fastmr.roles import Mapper, Reducer, TotalOrderPartitioner

__version__ = "0.1.0"

# Imported on first use, so that start-up pays only for what a job needs.
_LAZY = {
    "BatchMapper": "fastmr.batches",
    "Blocks": "fastmr.blocks",
    "CsvInputFormat": "fastmr.formats.csv",
    "JsonLinesInputFormat": "fastmr.formats.jsonl",
    "JsonLinesOutputFormat": "fastmr.formats.jsonl",
    "ParquetInputFormat": "fastmr.formats.parquet",
    "ParquetOutputFormat": "fastmr.formats.parquet",
    "SequenceFileInputFormat": "fastmr.formats.sequence",
    "SequenceFileOutputFormat": "fastmr.formats.sequence",
    "average": "fastmr.jobs.average",
    "get_include": "fastmr.include",
    "index": "fastmr.jobs.index",
    "kmeans": "fastmr.jobs.kmeans",
    "matmul": "fastmr.jobs.matmul",
    "sort": "fastmr.jobs.sort",
    "wordcount": "fastmr.jobs.wordcount",
}

if TYPE_CHECKING:
    from fastmr.batches import BatchMapper
    from fastmr.blocks import Blocks
    from fastmr.formats.csv import CsvInputFormat
    from fastmr.formats.jsonl import JsonLinesInputFormat, JsonLinesOutputFormat
    from fastmr.formats.parquet import ParquetInputFormat, ParquetOutputFormat
    from fastmr.formats.sequence import SequenceFileInputFormat, SequenceFileOutputFormat
    from fastmr.include import get_include
    from fastmr.jobs.average import average
    from fastmr.jobs.index import index
    from fastmr.jobs.kmeans import kmeans
    from fastmr.jobs.matmul import matmul
    from fastmr.jobs.sort import sort
    from fastmr.jobs.wordcount import wordcount
else:

    def __getattr__(name):
        if name not in _LAZY:
            raise AttributeError(f"module 'fastmr' has no attribute {name!r}")
        return getattr(__import__(_LAZY[name], fromlist=[name]), name)

    def __dir__():
        return sorted({*globals(), *_LAZY})


__all__ = [
    "BatchMapper",
    "Blocks",
    "Conf",
    "Context",
    "Count",
    "CsvInputFormat",
    "DataInput",
    "DataOutput",
    "FastmrError",
    "Input",
    "InputFormat",
    "Job",
    "JobError",
    "JsonLinesInputFormat",
    "JsonLinesOutputFormat",
    "KeyValueTextInputFormat",
    "Mapper",
    "Max",
    "Mean",
    "Min",
    "OutputFormat",
    "ParquetInputFormat",
    "ParquetOutputFormat",
    "RecordError",
    "Records",
    "Reducer",
    "Result",
    "SequenceFileInputFormat",
    "SequenceFileOutputFormat",
    "Session",
    "Split",
    "Sum",
    "TextInputFormat",
    "TextOutputFormat",
    "TopK",
    "TotalOrderPartitioner",
    "UsageError",
    "Writable",
    "average",
    "get_include",
    "hash_partition",
    "index",
    "kmeans",
    "matmul",
    "sort",
    "wordcount",
]
