"""The options of KeyFieldBasedComparator and KeyFieldBasedPartitioner."""

import re

from fastmr._ext.adapters.key_fields import KeyFields
from fastmr.conf import Conf
from fastmr.errors import UsageError
from fastmr.hadoop.streaming.tasks import separator

_POSITION = r"([0-9]{1,9})(?:\.([0-9]{1,9}))?([nr]*)"
_LETTERS = ("-n", "-r", "-nr")

Range = tuple[int, int, int, int, bool, bool]


def parse_ranges(options: str) -> list[Range]:
    """Any number of `-k F[.C][nr][,F[.C][nr]]`; `-n` and `-r` go to those without letters."""
    words = re.sub(r"-k\s+", "-k", options).split()
    shared = "".join(word for word in words if word in _LETTERS)
    keys = [word for word in words if word.startswith("-k")] or ["-k1"] * bool(shared)
    return [_parse_range(key, shared) for key in keys]


def _parse_range(key: str, shared: str) -> Range:
    found = re.fullmatch(f"-k{_POSITION}(?:,{_POSITION})?", key)
    if not found or 0 in (start := (int(found[1]), int(found[2] or 1))):
        raise UsageError(f"{key} should be -k FIELD[.CHAR][nr][,FIELD[.CHAR][nr]], counted from 1")
    letters, end_field, end_character, more = found.groups("")[2:]
    letters = letters + more or shared
    return *start, int(end_field or 0), int(end_character or 0), "n" in letters, "r" in letters


def _fields(conf: Conf, options: str) -> KeyFields:
    mark = separator(conf, "mapreduce.map.output.key.field.separator")
    return KeyFields(mark, parse_ranges(options))


def comparator_fields(conf: Conf) -> KeyFields:
    return _fields(conf, conf.get("mapreduce.partition.keycomparator.options", ""))


def partitioner_fields(conf: Conf) -> KeyFields:
    if "num.key.fields.for.partition" in conf:
        return _fields(conf, f"-k1,{conf.get_int('num.key.fields.for.partition')}")
    return _fields(conf, conf.get("mapreduce.partition.keypartitioner.options", ""))
