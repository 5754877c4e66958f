from fastmr._ext.aggregate.extremes import Max as Max, Min as Min, TopK as TopK
from fastmr._ext.aggregate.sums import Count as Count, Mean as Mean, Sum as Sum
from fastmr._ext.serial.datastream import (
    DataInput as DataInput,
    DataOutput as DataOutput,
    Writable as Writable,
)
from fastmr._ext.shuffle.partition import hash_partition as hash_partition
from fastmr._ext.task.context import Context as Context
from fastmr.batches import BatchMapper as BatchMapper
from fastmr.blocks import Blocks as Blocks
from fastmr.conf import Conf as Conf
from fastmr.engine.session import Session as Session
from fastmr.errors import (
    FastmrError as FastmrError,
    JobError as JobError,
    RecordError as RecordError,
    UsageError as UsageError,
)
from fastmr.formats.base import (
    InputFormat as InputFormat,
    OutputFormat as OutputFormat,
    Split as Split,
)
from fastmr.formats.csv import CsvInputFormat as CsvInputFormat
from fastmr.formats.jsonl import (
    JsonLinesInputFormat as JsonLinesInputFormat,
    JsonLinesOutputFormat as JsonLinesOutputFormat,
)
from fastmr.formats.memory import Records as Records
from fastmr.formats.parquet import (
    ParquetInputFormat as ParquetInputFormat,
    ParquetOutputFormat as ParquetOutputFormat,
)
from fastmr.formats.sequence import (
    SequenceFileInputFormat as SequenceFileInputFormat,
    SequenceFileOutputFormat as SequenceFileOutputFormat,
)
from fastmr.formats.table import TableInputFormat as TableInputFormat
from fastmr.formats.text import (
    KeyValueTextInputFormat as KeyValueTextInputFormat,
    TextInputFormat as TextInputFormat,
    TextOutputFormat as TextOutputFormat,
)
from fastmr.include import get_include as get_include
from fastmr.inputs import Input as Input
from fastmr.job import Job as Job
from fastmr.jobs.average import average as average
from fastmr.jobs.index import index as index
from fastmr.jobs.kmeans import kmeans as kmeans
from fastmr.jobs.matmul import matmul as matmul
from fastmr.jobs.sort import sort as sort
from fastmr.jobs.wordcount import wordcount as wordcount
from fastmr.result import Result as Result
from fastmr.roles import (
    Mapper as Mapper,
    Reducer as Reducer,
    TotalOrderPartitioner as TotalOrderPartitioner,
)

__version__: str
