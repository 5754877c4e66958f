"""Turns a Streaming command line into a Job."""

import argparse
import os
import re
import shutil

from fastmr._ext.adapters.key_fields import KeyFieldPartitioner, KeyFields, TextPartitioner
from fastmr.conf import Conf
from fastmr.errors import UsageError
from fastmr.formats import storage
from fastmr.formats.base import InputFormat
from fastmr.formats.text import TextInputFormat
from fastmr.hadoop.streaming import formats, ordering
from fastmr.hadoop.streaming.aggregate import aggregate
from fastmr.hadoop.streaming.command import Command, split_command
from fastmr.hadoop.streaming.formats import hadoop_class
from fastmr.hadoop.streaming.tasks import CommandMapper, Dialect, command_reducer
from fastmr.job import Job

_COMPARATOR = "mapreduce.job.output.key.comparator.class"
_JAVA_CLASS = r"([a-z]\w*\.)+[A-Z][\w$]*[a-z][\w$]*"  # and not a file such as count.R
# Settings that would change the result, with the one value that fastmr can honour.
_FIXED_SETTINGS = {
    **{f"stream.{side}.{end}": "text" for side in ("map", "reduce") for end in ("input", "output")},
    "mapred.output.value.groupfn.class": "",
    "mapreduce.job.output.group.comparator.class": "",
}


def as_job(options: argparse.Namespace, conf: Conf) -> Job:
    for name, value in _FIXED_SETTINGS.items():
        if conf.get(name, value) != value:
            raise UsageError(f"fastmr streaming does not support {name}={conf[name]}")
    reducers = 1 if options.reducers is None else options.reducers
    reducers = 0 if options.reducer == "NONE" else reducers
    order = _order(conf) if reducers else None
    reader = formats.input_format(options.inputformat, conf)
    combiner = _command(options, "combiner") if reducers else None
    return Job(
        _mapper(options, conf, order, reader),
        _reducer(options, conf) if reducers else None,
        combiner=combiner and command_reducer(combiner, Dialect.of("reduce", conf, order)),
        partitioner=_partitioner(options.partitioner, conf),
        reducers=reducers,
        input_format=reader if options.split_size else formats.as_hadoop_cuts(reader, conf),
        output_format=formats.output_format(options.outputformat, conf),
        conf=conf,
    )


def _command(options: argparse.Namespace, role: str) -> Command | None:
    """None for the identity."""
    text = getattr(options, role)
    if text is None:
        return None
    if re.fullmatch(_JAVA_CLASS, text):
        hadoop_class(text, f"-{role}", "IdentityMapper" if role == "mapper" else "IdentityReducer")
        return None
    words = split_command(text)
    named = [*words, *re.findall(r"""[^\s'"|&;<>()=]+""", text)]  # also within `sh -c '...'`
    paths = [name if os.path.isfile(name) else shutil.which(name) for name in named]
    versions = [storage.version(path) for path in paths if path]
    has_files = bool(options.files or options.archives)
    return Command(role, words, dict(options.cmdenv), has_files, versions)


def _mapper(
    options: argparse.Namespace, conf: Conf, order: KeyFields | None, reader: InputFormat
) -> CommandMapper:
    command = _command(options, "mapper")
    if command is None and type(reader) in (TextInputFormat, formats.NLineInputFormat):
        raise UsageError(
            "the identity mapper would make keys of the lines' offsets; "
            "use -mapper cat, or -inputformat KeyValueTextInputFormat"
        )
    ignores_key = conf.get_bool("stream.map.input.ignoreKey", type(reader) is TextInputFormat)
    return CommandMapper(command, Dialect.of("map", conf, order), ignores_key)


def _reducer(options: argparse.Namespace, conf: Conf) -> object:
    if (options.reducer or "").lower() == "aggregate":
        return aggregate
    command = _command(options, "reducer")
    return command and command_reducer(command, Dialect.of("reduce", conf, None))


def _order(conf: Conf) -> KeyFields | None:
    if _COMPARATOR not in conf:
        return None
    hadoop_class(conf[_COMPARATOR], _COMPARATOR, "KeyFieldBasedComparator")
    return ordering.comparator_fields(conf)


def _partitioner(name: str, conf: Conf) -> TextPartitioner:
    simple = hadoop_class(name, "-partitioner", "HashPartitioner", "KeyFieldBasedPartitioner")
    if simple == "HashPartitioner":
        return TextPartitioner()
    return KeyFieldPartitioner(ordering.partitioner_fields(conf))
