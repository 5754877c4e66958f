"""A command's stderr: counters, status lines and its log."""

import re
from collections import Counter, deque

from fastmr._ext.task.context import Context
from fastmr.errors import JobError

SHOWN_LINES = 20
_MAX_LINE_BYTES = 1000  # of the log, as shown
_MAX_PENDING_BYTES = 64 << 10


class Reporter:
    def __init__(self, context: Context) -> None:
        self._context = context
        prefix = re.escape(context.conf.get("stream.stderr.reporter.prefix", "reporter:").encode())
        self._report = re.compile(
            prefix + rb"(?:status:.*|counter:\s*([^,]*,[^,]*),([-+]?[0-9]{1,19})\s*)"
        )
        self._pending = b""  # the start of a line whose end has yet to come
        self._log = deque[bytes](maxlen=SHOWN_LINES)
        self._logged = 0

    def take(self, text: bytes) -> bool:
        """More of stderr, or b"" at its end. Returns whether it reported progress."""
        lines = (self._pending + text).splitlines()
        is_open = text[-1:] not in (b"", b"\n", b"\r")
        self._pending = lines.pop()[:_MAX_PENDING_BYTES] if is_open else b""
        reports = set()
        for line, times in Counter(lines).items():  # a counter's line may come once per record
            if report := self._report.fullmatch(line):
                reports.add(line)
                if report[1]:
                    self._count(report[1].decode(errors="replace"), times * int(report[2]))
        logged = [line for line in lines if line and line not in reports]
        self._log.extend(logged[-SHOWN_LINES:])
        self._logged += len(logged)
        return bool(reports)

    def _count(self, name: str, amount: int) -> None:
        try:
            self._context.count(name, amount)
        except ValueError as error:
            raise JobError(str(error)) from None

    def last_lines(self) -> str:
        kept = filter(None, [*self._log, self._pending])
        lines = [line[:_MAX_LINE_BYTES].decode(errors="replace") for line in kept]
        if earlier := self._logged - len(self._log):
            lines.insert(0, f"({earlier:,} earlier lines)")
        return "\n".join(f"  {line}" for line in lines)
