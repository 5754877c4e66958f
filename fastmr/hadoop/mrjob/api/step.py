"""mrjob.step"""

from collections.abc import Callable, Mapping
from typing import Any

from fastmr.errors import JobError, UsageError

ROLES = ("mapper", "combiner", "reducer")
METHODS = tuple(role + suffix for role in ROLES for suffix in ("", "_init", "_final"))
REFUSED_METHODS = (
    "mapper_raw",
    *(role + suffix for role in ROLES for suffix in ("_cmd", "_pre_filter")),
)

# For scripts to catch, and to name in steps that are then refused.
StepFailedException = JobError
INPUT, OUTPUT, GENERIC_ARGS = "<input>", "<output>", "<generic args>"


def unsupported(feature: str) -> UsageError:
    return UsageError(f"fastmr mrjob does not support {feature}")


class MRStep:
    """The methods of one step, by the names that MRJob gives them, and its own `jobconf`."""

    def __init__(
        self, jobconf: Mapping[str, Any] | None = None, **methods: Callable[..., Any] | None
    ) -> None:
        self.jobconf = jobconf or {}
        self._methods = {name: method for name, method in methods.items() if method}
        if refused := self._methods.keys() & REFUSED_METHODS:
            raise unsupported(min(refused))
        if unknown := methods.keys() - {*METHODS, *REFUSED_METHODS}:
            raise TypeError(f"MRStep() got an unexpected keyword argument {min(unknown)!r}")
        if not self._methods:
            raise ValueError("a step needs a mapper, a combiner or a reducer")

    def __getitem__(self, name: str) -> Callable[..., Any] | None:
        return self._methods.get(name)

    def roles(self, is_first: bool) -> list[str]:
        """Those that run the script. Input, and a combiner's, always passes through a mapper."""
        used = {name.partition("_")[0] for name in self._methods}
        if is_first or "combiner" in used:
            used.add("mapper")
        return [role for role in ROLES if role in used]


class _OtherStep:
    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise unsupported(type(self).__name__)


class JarStep(_OtherStep):
    pass


class SparkStep(_OtherStep):
    pass


class SparkJarStep(_OtherStep):
    pass


class SparkScriptStep(_OtherStep):
    pass
