"""What mrjob gives a task by starting a process for it: fresh globals, and an environment."""

import marshal
import os
import sys
from contextlib import suppress
from types import ModuleType
from typing import Any

from fastmr.hadoop.mrjob.script import Script


class TaskProcess:
    """This process, as the tasks that run in it one after another see it."""

    def __init__(self) -> None:
        self._owner: object = None
        self._module = ModuleType("none")
        self._replaced: dict[str, str | None] = {}
        self._noted: set[str] = set()

    def module(self, script: Script, owner: object, is_fresh: bool) -> ModuleType:
        """The script, loaded again unless this task has it already."""
        if is_fresh or owner != self._owner:
            self._module, self._owner = script.reload(), owner
        return self._module

    def set_environment(self, variables: dict[str, str]) -> None:
        """In place of those that were set last time."""
        for name, value in self._replaced.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        self._replaced = {name: os.environ.get(name) for name in variables}
        os.environ.update(variables)

    def note_differences(self, cls: type, drivers: dict[str, bytes]) -> None:
        """Say so if a script seems to count on the one process of mrjob's default runner."""
        ours = plain_globals(cls)
        for name in sorted(ours.keys() & drivers.keys() - self._noted):
            if marshal.loads(ours[name]) != marshal.loads(drivers[name]):
                self._noted.add(name)
                print(
                    f"fastmr: the driver or a task changed {name}, and each has its own; "
                    "-r inline shares it, on one core, and -r local silences this",
                    file=sys.stderr,
                )


def plain_globals(cls: type) -> dict[str, bytes]:
    """The numbers, text and containers among the variables of a job's module and class."""
    variables: dict[str, Any] = {**vars(sys.modules[cls.__module__]), **vars(cls)}
    found = {}
    for name, value in variables.items():
        if not name.startswith("__"):
            with suppress(ValueError):
                found[name] = marshal.dumps(dict(value) if isinstance(value, dict) else value)
    return found


PROCESS = TaskProcess()
