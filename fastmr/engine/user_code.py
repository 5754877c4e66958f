"""A user's mapper, combiner or reducer, in any of its forms, ready to be called."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from fastmr._ext.task.context import Context
from fastmr._ext.task.mappers import emit_result
from fastmr._ext.task.reducers import CompiledReducer, FunctionReducer
from fastmr.errors import JobError, UsageError, user_traceback
from fastmr.roles import Lifecycle, Mapper, Reducer


class UserCode:
    """A function, or a Mapper or Reducer as a class or an instance."""

    def __init__(self, code: Any, role: str) -> None:
        self.code, self.role = code, role
        self._make: Callable[[], Lifecycle] | None = None
        base, self._method = (Mapper, "map") if role == "mapper" else (Reducer, "reduce")
        cls = code if isinstance(code, type) else type(code)
        self.has_lifecycle = issubclass(cls, base)
        if self.has_lifecycle:
            function = getattr(object.__new__(cls), self._method)
            misnamed = base.__name__.lower()
            if hasattr(cls, misnamed) and getattr(cls, self._method) is getattr(base, self._method):
                raise UsageError(f"{cls.__name__} should name its {misnamed}() {self._method}()")
        elif callable(code) and not isinstance(code, type):
            function = code
        else:
            raise UsageError(f"a {role} is a function or a fastmr.{base.__name__}, not {code!r}")
        self.takes_context = _takes_context(function, role)

    @contextmanager
    def running(self, context: Context) -> Iterator[Callable[..., object]]:
        """The function to call for each record or key, between `setup` and `cleanup`."""
        if not self.has_lifecycle:
            yield self.code
            return
        with self._blamed(context, "constructor"):
            instance = self._new_instance()
        with self._blamed(context, "setup"):
            emit_result(context, instance.setup(context))
        try:
            yield getattr(instance, self._method)
        except Exception:
            with suppress(Exception):  # the first error is the one to show
                emit_result(context, instance.cleanup(context))
            raise
        with self._blamed(context, "cleanup"):
            emit_result(context, instance.cleanup(context))

    def _new_instance(self) -> Lifecycle:
        if self._make is None and isinstance(self.code, type):
            self._make = self.code
        elif self._make is None:
            from fastmr.engine.copying import copier

            self._make = copier(self.code)
        return self._make()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_make": None}

    @contextmanager
    def _blamed(self, context: Context, method: str) -> Iterator[None]:
        try:
            yield
        except JobError:
            raise
        except Exception as error:
            place = f"{context.path}: " if context.path else ""
            message = f"{place}the {self.role}'s {method} failed\n{user_traceback(error)}"
            raise JobError(message) from None


@contextmanager
def open_reducer(
    reducer: CompiledReducer | UserCode, context: Context, bridge: type[FunctionReducer]
) -> Iterator[CompiledReducer]:
    """A fresh reducer or combiner for one task or spill. `bridge` calls one written in Python."""
    if isinstance(reducer, UserCode):
        with reducer.running(context) as function:
            yield bridge(function, reducer.takes_context)
    else:
        yield reducer.fresh()


def _takes_context(function: Callable[..., object], role: str) -> bool:
    """A third parameter with a default is the user's own, unless its name says otherwise."""
    import inspect
    from annotationlib import Format

    try:
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    except ValueError:  # a builtin that does not say
        return False
    kinds = inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD
    third = [item for item in signature.parameters.values() if item.kind in kinds][2:3]
    takes = any(item.default is item.empty or item.name in ("context", "ctx") for item in third)
    try:
        signature.bind(*range(2 + takes))
    except TypeError:
        second = "value" if role == "mapper" else "values"
        raise UsageError(
            f"a {role} takes (key, {second}) or (key, {second}, context), not {signature}"
        ) from None
    return takes
