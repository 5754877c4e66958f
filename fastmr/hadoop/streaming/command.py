"""One run of a mapper, combiner or reducer command."""

import fcntl
import os
import re
import select
import shutil
import subprocess
import sys
import termios
import time
import weakref
from contextlib import suppress
from typing import IO, Any, NamedTuple

from fastmr._ext.adapters.piped import LineCutter
from fastmr._ext.task.context import Context
from fastmr.errors import JobError, UsageError
from fastmr.formats.base import Split
from fastmr.hadoop.old_api import task_variables
from fastmr.hadoop.streaming.reporter import Reporter

# Hadoop buffers this much for a command, and does not notice if it is never read.
MAX_UNREAD_BYTES = 128 << 10
_PIPE_BYTES = 1 << 20
_POLL_MILLISECONDS = 100
_GATHER_SECONDS = 0.001


def split_command(text: str) -> list[str]:
    """Words between spaces. Quotes at the start of one make it a word; nothing escapes."""
    words = re.findall(r""""([^"]*)"|'([^']*)'|([^ ]+)""", text)
    if not words or any(bare[:1] in ("'", '"') for _, _, bare in words):
        raise UsageError(f"{text!r} is not a command: it is empty, or lacks a closing quote")
    return ["".join(word) for word in words]


class Command(NamedTuple):
    role: str
    words: list[str]
    environment: dict[str, str]  # from -cmdenv
    has_files: bool  # whether the working directory holds the job's files, and nothing else
    versions: list[object]  # of the files that the words name, so that resuming sees an edit

    def __str__(self) -> str:
        import shlex

        return f"the {self.role} `{shlex.join(self.words)}`"

    def resolved(self) -> list[str]:
        """The words to execute. The job's files come before PATH, and other files after it."""
        name, *arguments = self.words
        here = os.path.abspath(name) if os.path.isfile(name) else None
        path = here if here and self.has_files else shutil.which(name) or here
        if path is None:
            raise JobError(f"{self} cannot start: {name} is not among the job's files or on PATH")
        # Hadoop makes a script executable. Calling its interpreter leaves the user's file alone.
        return [*_interpreter(path), path, *arguments]


def _interpreter(path: str) -> list[str]:
    with suppress(PermissionError), open(path, "rb") as file:
        if (first := file.readline(4096)).startswith(b"#!"):
            return os.fsdecode(first[2:]).strip().split(maxsplit=1)
    return []


class Process:
    """A binary stream into a command. What the command prints goes on to `output`.

    One thread serves all three pipes, so none of them can fill up and block the others.
    """

    def __init__(
        self, command: Command, output: LineCutter, context: Context, split: Split | None = None
    ) -> None:
        self._name = f"{command} (on {split})" if split else str(command)
        self._output, self._reporter = output, Reporter(context)
        self._timeout = context.conf.get_int("mapreduce.task.timeout", 600_000) / 1000
        self._must_succeed = context.conf.get_bool("stream.non.zero.exit.is.failure", True)
        self._dropped = 0  # bytes of input that came after the command had ended
        # Holding on to both ends lets us see how much it left unread, whatever the timing.
        self._leftovers, self._stdin = _pipe()
        os.set_blocking(self._stdin.fileno(), False)
        try:
            self._process = subprocess.Popen(
                command.resolved(),
                bufsize=0,
                stdin=self._leftovers,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**os.environ, **task_variables(context, split), **command.environment},
            )
        except OSError as error:
            hint = "a script needs a first line such as #!/bin/sh that names an installed program"
            raise JobError(f"{self._name} cannot start: {error.strerror}; {hint}") from None
        assert self._process.stdout and self._process.stderr
        self._stdout = self._process.stdout.fileno()
        self._open = {self._stdout, self._process.stderr.fileno()}
        _widen(self._stdout)
        self._stop = weakref.finalize(self, _stop, self._process, self._leftovers, self._stdin)

    def write(self, data: Any) -> None:
        with memoryview(data) as view:
            sent, self._deadline = 0, time.monotonic() + self._timeout
            while sent < len(view) and not self._has_ended():
                if self._wait(feeding=True):
                    sent += self._stdin.write(view[sent:]) or 0
                    self._deadline = time.monotonic() + self._timeout
            self._dropped += len(view) - sent
        if self._dropped:
            self._check_end()

    def close(self) -> None:
        """Wait for the command to end, and raise if it failed."""
        self._stdin.close()
        self._deadline = time.monotonic() + self._timeout
        while not self._has_ended():
            self._wait(feeding=False)
        self._check_end()
        self._stop()
        self._output.close()
        if log := self._reporter.last_lines():
            print(f"fastmr: {self._name} wrote:\n{log}", file=sys.stderr)

    def _has_ended(self) -> bool:
        return not self._open and self._process.poll() is not None

    def _wait(self, feeding: bool) -> bool:
        """Take in what the command has printed. Returns whether its stdin has room."""
        poll = select.poll()
        for descriptor in self._open:
            poll.register(descriptor, select.POLLIN)
        if feeding:
            poll.register(self._stdin, select.POLLOUT)
        ready = dict(poll.poll(_POLL_MILLISECONDS if self._open else 1))
        received = sum(map(self._receive, ready.keys() & self._open))
        has_room = feeding and self._stdin.fileno() in ready
        if self._timeout > 0 and not has_room and time.monotonic() > self._deadline:
            raise self._failure(
                f"made no progress for {self._timeout:g} s (mapreduce.task.timeout)"
            )
        if not ready and self._process.poll() and self._must_succeed:
            self._check_end()  # it has failed, though a child of its own holds the pipes open
        if 0 < received < _PIPE_BYTES // 32 and not has_room:
            time.sleep(_GATHER_SECONDS)  # or each of its small writes would wake us
        return has_room

    def _receive(self, descriptor: int) -> int:
        text = os.read(descriptor, _PIPE_BYTES)
        if not text:
            self._open.remove(descriptor)
        if descriptor == self._stdout:
            self._output.write(text)
        if descriptor == self._stdout or self._reporter.take(text):
            self._deadline = time.monotonic() + self._timeout
        return len(text)

    def _check_end(self) -> None:
        status = self._process.returncode
        if status and self._must_succeed:
            fate = f"exited with status {status}" if status > 0 else f"died of signal {-status}"
            raise self._failure(fate)
        waiting = fcntl.ioctl(self._leftovers, termios.FIONREAD, bytes(4))
        if self._dropped + int.from_bytes(waiting, sys.byteorder) > MAX_UNREAD_BYTES:
            raise self._failure("exited before it had read its input")

    def _failure(self, reason: str) -> JobError:
        self._stop()
        log = self._reporter.last_lines()
        return JobError(f"{self._name} {reason}" + (f"; it wrote:\n{log}" if log else ""))


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    _widen(writing)
    return open(reading, "rb", 0), open(writing, "wb", 0)


def _widen(pipe: int) -> None:
    """Only Linux can, and only up to a quota for each user."""
    with suppress(AttributeError, OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _stop(process: subprocess.Popen[bytes], *pipes: IO[bytes]) -> None:
    with process:  # which closes its pipes, and waits
        process.kill()
    for pipe in pipes:
        pipe.close()
