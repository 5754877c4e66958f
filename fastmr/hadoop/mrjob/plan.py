"""Turns an MRJob into a Job."""

import argparse
import functools
import os
import sys
from collections.abc import Mapping
from typing import Any

from fastmr._ext.adapters.codecs import JsonCodec, TypedJsonCodec
from fastmr._ext.adapters.methods import MethodReducer, RegroupingReducer
from fastmr._ext.aggregate.sums import Sum
from fastmr.conf import Conf
from fastmr.errors import UsageError
from fastmr.formats.text import TextInputFormat
from fastmr.hadoop.configuration import load_configuration
from fastmr.hadoop.generic import site_defaults
from fastmr.hadoop.mrjob.api.step import MRStep, unsupported
from fastmr.hadoop.mrjob.inspection import is_plain_sum, is_stateless
from fastmr.hadoop.mrjob.process import plain_globals
from fastmr.hadoop.mrjob.script import Script
from fastmr.hadoop.mrjob.tasks import Stage, StageMapper, SumsOutputFormat, Task, codecs
from fastmr.hadoop.names import current_name
from fastmr.hadoop.old_api import OldTextOutputFormat
from fastmr.job import Job

_REDUCERS = "mapreduce.job.reduces"
# What a job may define that has no meaning here, and would otherwise be passed over in silence.
_REFUSED = (
    *("spark", "HADOOP_INPUT_FORMAT", "hadoop_input_format"),
    *("HADOOP_OUTPUT_FORMAT", "hadoop_output_format"),
    *("map_pairs", "combine_pairs", "reduce_pairs", "run_mapper", "run_combiner", "run_reducer"),
)


def as_job(mr_job: Any, options: argparse.Namespace) -> Job:
    """Later settings win: the site's, the job's `jobconf`, the command line's, a step's own."""
    for name in _REFUSED:
        if getattr(type(mr_job), name, None):
            raise unsupported(name)
    steps = mr_job.steps()
    cls = type(mr_job)
    if not steps:
        raise UsageError(f"{cls.__name__} has no mapper, reducer or steps")
    if "<locals>" in cls.__qualname__:
        raise UsageError(f"tasks cannot find {cls.__name__}, as it is defined inside a function")
    script = Script.read(cls.mr_job_script(), cls.__module__)
    stage = Stage(
        script,
        cls.__qualname__,
        mr_job._arguments,
        dict(mr_job.options.cmdenv),
        step=0,
        role="",
        drivers_globals={} if mr_job.options.runner else plain_globals(cls),
        run_id=os.urandom(8),
    )
    settings, site = options.settings.items(), site_defaults(options)
    # The site's number of parts would change what reducer_final sees; mrjob does not read it.
    shared = [pair for pair in settings if pair[0] in site and current_name(pair[0]) != _REDUCERS]
    shared += _as_settings(mr_job.jobconf())
    shared += [pair for pair in settings if pair[0] not in site] + mr_job.options.jobconf
    jobs = []
    for number, step in enumerate(steps):
        conf = load_configuration(settings=shared + _as_settings(step.jobconf), site=False)
        jobs.append(_step_as_job(mr_job, step, stage._replace(step=number), conf))
    _note_hadoop_classes(mr_job, [job.steps[0].conf for job in jobs])
    # A line that is not UTF-8 reaches the protocol as the bytes that it was.
    text = TextInputFormat(options.encoding or "utf-8", "surrogateescape")
    return functools.reduce(Job.then, jobs).replace(input_format=text)


def _as_settings(jobconf: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [
        (name, str(value).lower() if isinstance(value, bool) else str(value))
        for name, value in jobconf.items()
        if value is not None
    ]


def _step_as_job(mr_job: Any, step: MRStep, stage: Stage, conf: Conf) -> Job:
    roles = step.roles(stage.step == 0)
    mapper = StageMapper(stage._replace(role="mapper")) if "mapper" in roles else None
    grouping: list[Sum | MethodReducer] = [
        _reducer(mr_job, step, stage._replace(role=role)) for role in roles if role != "mapper"
    ]
    # Sum() rounds floats once. Where a job has a combiner, mrjob's rounding varies anyway.
    if _adds_up(mr_job, step, stage.step, "combiner"):
        grouping[0] = Sum()
        if _adds_up(mr_job, step, stage.step, "reducer"):
            grouping = [Sum()]
    # A combiner with no reducer after it runs once, in the reducer's place.
    reducer = grouping.pop() if grouping else None
    return Job(
        mapper,
        reducer,
        combiner=grouping[0] if grouping else None,
        reducers=max(1, conf.get_int(_REDUCERS, 1)) if reducer else 0,
        sort_values=bool(mr_job.sort_values()),
        output_format=SumsOutputFormat() if isinstance(reducer, Sum) else OldTextOutputFormat(),
        conf=conf,
    )


def _has_lifecycle(step: MRStep, role: str) -> bool:
    return bool(step[f"{role}_init"] or step[f"{role}_final"])


def _reducer(mr_job: Any, step: MRStep, stage: Stage) -> MethodReducer:
    start = functools.partial(Task, stage)
    if not codecs(mr_job, stage.step, stage.role)[0].keyed:
        return RegroupingReducer(start, True)
    has_state = _has_lifecycle(step, stage.role) or not is_stateless(step[stage.role])
    return MethodReducer(start, has_state)


def _adds_up(mr_job: Any, step: MRStep, number: int, role: str) -> bool:
    """Whether Sum() can stand in for a role."""
    if _has_lifecycle(step, role) or not is_plain_sum(step[role]):
        return False
    reader, writer = codecs(mr_job, number, role)
    return isinstance(reader, TypedJsonCodec) and isinstance(writer, JsonCodec | TypedJsonCodec)


def _note_hadoop_classes(mr_job: Any, confs: list[Conf]) -> None:
    comparators = [conf.get("mapreduce.job.output.key.comparator.class") for conf in confs]
    for name in filter(None, dict.fromkeys([mr_job.partitioner(), *comparators])):
        print(f"fastmr: {name} is ignored, as it is by mrjob's local runner", file=sys.stderr)
