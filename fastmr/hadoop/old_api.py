"""What Streaming and mrjob jobs expect of Hadoop's old API: part names and the environment."""

import os
import re
from collections.abc import Mapping

from fastmr._ext.task.context import Context
from fastmr.formats.base import OutputFormat, Split
from fastmr.formats.text import TextOutputFormat
from fastmr.hadoop.names import with_old_names

_JOB = "local_0001"


class OldPartNames(OutputFormat):
    def part_name(self, kind: str, number: int) -> str:
        return f"part-{number:05}"


class OldTextOutputFormat(OldPartNames, TextOutputFormat):
    pass


def variable_name(setting: str) -> str:
    return re.sub("[^A-Za-z0-9]", "_", setting)


def task_variables(context: Context, split: Split | None = None) -> dict[str, str]:
    """The job's settings and those of one task, as environment variables."""
    kind, number = context.task
    task = f"{_JOB}_{kind}_{number:06}"
    settings = {
        "mapreduce.job.id": f"job_{_JOB}",
        "mapreduce.task.id": f"task_{task}",
        "mapreduce.task.attempt.id": f"attempt_{task}_0",
        "mapreduce.task.partition": str(number),
        "mapreduce.task.ismap": str(kind == "m").lower(),
    }
    if split:
        settings |= {
            "mapreduce.map.input.file": _url(split),
            "mapreduce.map.input.start": str(split.start),
            "mapreduce.map.input.length": str(split.end - split.start),
        }
    return _as_variables({**context.conf, **with_old_names(settings)})


def _url(split: Split) -> str:
    return split.path if "://" in split.path else "file://" + os.path.abspath(split.path)


def _as_variables(settings: Mapping[str, object]) -> dict[str, str]:
    return {variable_name(name): str(value) for name, value in settings.items()}
