"""MapReduce for Python at native speed."""

__version__ = "0.1.0"

# Each name is imported on first use, so that a command or a worker pays only for what it needs.
_EXPORTS = {
    "fastmr._ext.aggregate.extremes": "Max Min TopK",
    "fastmr._ext.aggregate.sums": "Count Mean Sum",
    "fastmr._ext.serial.datastream": "DataInput DataOutput Writable",
    "fastmr._ext.shuffle.partition": "hash_partition",
    "fastmr._ext.task.context": "Context",
    "fastmr.batches": "BatchMapper",
    "fastmr.blocks": "Blocks",
    "fastmr.conf": "Conf",
    "fastmr.engine.session": "Session",
    "fastmr.errors": "FastmrError JobError RecordError UsageError",
    "fastmr.formats.base": "InputFormat OutputFormat Split",
    "fastmr.formats.csv": "CsvInputFormat",
    "fastmr.formats.jsonl": "JsonLinesInputFormat JsonLinesOutputFormat",
    "fastmr.formats.memory": "Records",
    "fastmr.formats.parquet": "ParquetInputFormat ParquetOutputFormat",
    "fastmr.formats.sequence": "SequenceFileInputFormat SequenceFileOutputFormat",
    "fastmr.formats.table": "TableInputFormat",
    "fastmr.formats.text": "KeyValueTextInputFormat TextInputFormat TextOutputFormat",
    "fastmr.include": "get_include",
    "fastmr.inputs": "Input",
    "fastmr.job": "Job",
    "fastmr.jobs.average": "average",
    "fastmr.jobs.index": "index",
    "fastmr.jobs.kmeans": "kmeans",
    "fastmr.jobs.matmul": "matmul",
    "fastmr.jobs.sort": "sort",
    "fastmr.jobs.wordcount": "wordcount",
    "fastmr.result": "Result",
    "fastmr.roles": "Mapper Reducer TotalOrderPartitioner",
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'fastmr' has no attribute {name!r}")
    globals()[name] = getattr(__import__(_MODULES[name], fromlist=[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
