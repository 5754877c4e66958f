"""What fastmr raises. This module imports nothing of fastmr, so every layer may use it."""


class FastmrError(Exception):
    """Base of the errors whose message is meant for the user."""


class UsageError(FastmrError, ValueError):
    """An argument or option that cannot work, noticed before any work starts."""


class JobError(FastmrError):
    """The job failed, and left no output."""


class InputNotFoundError(JobError, FileNotFoundError):
    """An input path or pattern matches nothing."""


class OutputExistsError(JobError, FileExistsError):
    """The output path is taken, and may not be replaced."""


class RecordError(JobError, ValueError):
    """An input record that could not be read or mapped. `line` counts from 1."""

    def __init__(self, path: str, line: int, reason: str) -> None:
        super().__init__(path, line, reason)
        self.path, self.line, self.reason = path, line, reason

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.reason}"


def brief(value: object) -> str:
    """A repr that fits a message."""
    text = repr(value[:300] if isinstance(value, str | bytes) else value)
    return text if len(text) <= 200 else text[:200] + "..."


def is_own_file(path: str) -> bool:
    """Whether a frame is fastmr's. Those of compiled modules have paths from the build."""
    package = __file__.rpartition("errors.")[0]
    return path.startswith((package, "ext/", "fastmr/_ext/", "<frozen runpy>"))


def user_traceback(error: BaseException) -> str:
    """The error as Python would print it, without fastmr's own frames."""
    import traceback

    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not is_own_file(frame.filename)]
    return "".join(report.format()).rstrip()


def user_code_failed(role: str, key: object, error: BaseException) -> JobError:
    return JobError(f"the {role} failed on key {brief(key)}\n{user_traceback(error)}")


def as_job_error(error: BaseException) -> FastmrError:
    """Any failure as one of ours, which is safe to pickle and fit to show."""
    if isinstance(error, FastmrError) and type(error).__module__.startswith("fastmr."):
        return error
    if isinstance(error, OSError) and error.strerror:
        return JobError(f"{error.filename}: {error.strerror}" if error.filename else error.strerror)
    return JobError(user_traceback(error))


def missing_extra(extra: str, purpose: str) -> UsageError:
    return UsageError(f'{purpose} needs an extra: in fastmr\'s source, `pip install ".[{extra}]"`')
