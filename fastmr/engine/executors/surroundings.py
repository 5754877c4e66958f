"""What a worker takes over from its driver, again whenever it has changed."""

import _locale  # `locale` would import much more
import os
import sys
import time
from typing import Any, NamedTuple

# Workers already fill the cores, so libraries should not add threads of their own.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# pyarrow's own allocator holds on to some 50 MB, whatever the budget.
_PLAIN_MEMORY = {"ARROW_DEFAULT_MEMORY_POOL": "system"}
_LOCALE_PARTS = (_locale.LC_NUMERIC, _locale.LC_MONETARY, _locale.LC_TIME, _locale.LC_COLLATE)


class Surroundings(NamedTuple):
    folder: str
    import_path: list[str]
    environment: dict[str, str]
    arguments: list[str]
    decimal_context: dict[str, Any] | None
    locale: dict[int, str]
    log_levels: dict[str, int] | None  # None if the driver has not set up logging

    def enter(self) -> None:
        os.chdir(self.folder)
        sys.path[:], sys.argv[:] = self.import_path, self.arguments
        for name in os.environ.keys() - self.environment.keys():
            del os.environ[name]
        os.environ.update(self.environment)
        time.tzset()
        for part, name in self.locale.items():
            _locale.setlocale(part, name)
        if self.decimal_context:
            import decimal

            decimal.setcontext(decimal.Context(**self.decimal_context))


def current_surroundings(workspace: str | None = None) -> Surroundings:
    """Tasks work in the driver's folder, or in a `workspace`, from which they can also import."""
    return Surroundings(
        workspace or os.getcwd(),
        [os.path.abspath(path) for path in [*sys.path, workspace] if path is not None],
        {**_ONE_THREAD, **_PLAIN_MEMORY, **os.environ, "PYTHONHASHSEED": "0"},
        list(sys.argv),
        _decimal_context(),
        {part: _locale.setlocale(part) for part in _LOCALE_PARTS},
        _log_levels(),
    )


def _decimal_context() -> dict[str, Any] | None:
    if "decimal" not in sys.modules:
        return None
    context = sys.modules["decimal"].getcontext()
    settings = {name: getattr(context, name) for name in ("prec", "rounding", "Emin", "Emax")}
    return settings | {"traps": [signal for signal, is_on in context.traps.items() if is_on]}


def _log_levels() -> dict[str, int] | None:
    if "logging" not in sys.modules:
        return None
    logging = sys.modules["logging"]
    named = list(logging.root.manager.loggerDict.values())
    loggers = [logging.root, *(each for each in named if isinstance(each, logging.Logger))]
    handlers = (handler for logger in loggers for handler in logger.handlers)
    if all(isinstance(handler, logging.NullHandler) for handler in handlers):
        return None
    return {logger.name: logger.level for logger in loggers if logger.level}
