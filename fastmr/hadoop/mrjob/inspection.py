"""What a method's bytecode says about how it may be run. When in doubt, it says no."""

import builtins
import dis
from collections.abc import Iterable, Iterator
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any

from fastmr.engine.reach import Reach

_STATELESS_ATTRIBUTES = ("options", "increment_counter", "set_status")


def _function_of(method: object) -> FunctionType | None:
    function = getattr(method, "__func__", None)
    return function if isinstance(function, FunctionType) else None


def is_stateless(method: object) -> bool:
    """Whether it leaves globals alone, and `self` too, but for options and counters."""
    function = _function_of(method)
    if function is None:
        return not Reach(method).has_state
    code = function.__code__
    this = code.co_varnames[0]
    for use, following in pairwise(dis.get_instructions(code)):
        # One instruction may load two variables, and what follows applies to the second.
        names = use.argval if isinstance(use.argval, tuple) else (use.argval,)
        is_read = following.opname == "LOAD_ATTR" and this not in names[:-1]
        is_harmless = is_read and following.argval in _STATELESS_ATTRIBUTES
        if "FAST" in use.opname and this in names and not is_harmless:
            return False
    return this not in code.co_cellvars and not Reach(function).has_state


def _plain_sum(self: object, key: object, values: Iterable[Any]) -> Iterator[tuple[object, Any]]:
    yield key, sum(values)


def _shape(code: CodeType) -> list[object]:
    """Its instructions, with variables by position, so that their names do not matter."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "NOP"]
    return [code.co_argcount] + [
        (step.opname, step.arg if "FAST" in step.opname else step.argval) for step in steps
    ]


def is_plain_sum(method: object) -> bool:
    """Whether all that it does is `yield key, sum(values)`."""
    function = _function_of(method)
    return (
        function is not None
        and _shape(function.__code__) == _shape(_plain_sum.__code__)
        and function.__globals__.get("sum", builtins.sum) is builtins.sum
    )
