"""Hadoop's generic options: -conf, -D, -fs, -files and -archives."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fastmr.conf import Conf
from fastmr.engine.machine import scratch_parent
from fastmr.engine.scratch import SCRATCH_PREFIX, TemporaryFolder
from fastmr.errors import UsageError
from fastmr.formats.storage import as_location, locate
from fastmr.hadoop.configuration import load_configuration


def setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"expected key=value, not {text!r}")
    return name, value


def comma_list(text: str) -> list[str]:
    return [item for item in text.split(",") if item]


def add_generic_options(parser: argparse.ArgumentParser, for_tasks: bool = True) -> None:
    """Without `for_tasks`, only the options that say where files are."""
    add = parser.add_argument_group("Hadoop's generic options").add_argument
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add("-D", **repeated, type=setting, dest="definitions", metavar="KEY=VALUE", help="a setting")
    add("-conf", **repeated, dest="conf_files", metavar="FILE", help="settings in Hadoop's XML")
    add("-fs", dest="default_fs", metavar="URL", help="the file system that bare paths are on")
    if for_tasks:
        listed = {**repeated, "action": "extend", "type": comma_list, "metavar": "A,B#NAME"}
        add("-files", **listed, help="files for every task's working directory")
        add("-archives", **listed, help="zip or tar files to unpack there")
        add("-jt", "-libjars", dest="for_the_jvm", help=argparse.SUPPRESS)


def read_settings(options: argparse.Namespace, site: bool = True) -> Conf:
    """-D beats -fs, which beats -conf, which beats the files in HADOOP_CONF_DIR."""
    default_fs = [("fs.defaultFS", options.default_fs)] if options.default_fs else []
    return load_configuration(options.conf_files, default_fs + options.definitions, site=site)


def site_defaults(options: argparse.Namespace) -> set[str]:
    """The settings that only the site's files give, and which a job's own therefore beat."""
    return read_settings(options).keys() - read_settings(options, site=False).keys()


@contextmanager
def task_files(options: argparse.Namespace, settings: Conf) -> Iterator[dict[str, str]]:
    """The run option `files` for -files and -archives, which lasts as long as this context."""
    if not (options.files or options.archives):
        yield {}
        return
    from fastmr.hadoop.archives import unpack

    scratch = TemporaryFolder(options.tmp or scratch_parent() or ".", SCRATCH_PREFIX)
    try:
        files: dict[str, str] = {}
        for number, entry in enumerate([*options.files, *options.archives]):
            path, name = _path_and_name(entry)
            local = _fetch(path, settings, os.path.join(scratch.path, f"fetched-{number}"))
            if number >= len(options.files):
                local = unpack(local, name, os.path.join(scratch.path, f"unpacked-{number}"))
            if files.setdefault(name, local) != local:
                raise UsageError(f"two files would be called {name}; rename one with PATH#NAME")
        yield files
    finally:
        scratch.remove()


def _path_and_name(entry: str) -> tuple[str, str]:
    path, mark, name = entry.rpartition("#")
    if not mark or os.path.exists(entry):
        path, name = entry, ""
    name = name or locate(path, {}).name
    if name in ("", ".", "..") or "/" in name:
        raise UsageError(f"{name!r} cannot be a name in the task's working directory")
    return path, name


def _fetch(path: str, settings: Conf, spare: str) -> str:
    """As in Hadoop, a bare path here is local, whatever the default file system."""
    location = locate(path, settings if "://" in path else {})
    if (entry := location.stat()) is None:
        raise UsageError(f"there is no file {location}")
    if location.store.is_local:
        return os.path.abspath(location.path)
    from fastmr.formats.storage.copying import copy_tree

    copy_tree(entry, as_location(spare))
    if entry.kind == "file":
        os.chmod(spare, 0o755)  # as in Hadoop's cache: it may be a command
    return spare
