"""What remote stores share: retries, messages without credentials, and reading ahead."""

import errno
import io
import re
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, Any, NamedTuple
from urllib.parse import quote, unquote

from fastmr.errors import FastmrError, JobError, UsageError, missing_extra
from fastmr.formats.storage.base import Entry, Location, Store

PARALLEL_REQUESTS = 8
PAUSES = (0.2, 0.4, 0.8, 1.6)  # seconds between the tries of one request
_LASTING = (errno.EINVAL, errno.ENOSPC, errno.EROFS, errno.ENAMETOOLONG, errno.EFBIG)
_MIN_RANGE_BYTES, _MAX_RANGE_BYTES = 64 << 10, 4 << 20
_clients: dict[object, Any] = {}  # each process connects once


class Address(NamedTuple):
    """A URL less its path."""

    scheme: str
    host: str
    user: str = ""
    password: str = ""
    query: str = ""  # of a web address, where it may be a signature

    @classmethod
    def parse(cls, scheme: str, rest: str) -> tuple[Address, str]:
        query = ""
        if scheme in ("http", "https"):
            rest, _, query = rest.partition("?")
        authority, _, path = rest.partition("/")
        _, colon, port = authority.rpartition("]")[2].partition(":")
        if colon and "@" not in authority and not port.isdigit():
            # A password with a slash in it, as AWS keys have.
            login, at, rest = rest.partition("@")
            if not at:
                raise UsageError(f"the port in a {scheme}:// URL should be a number")
            host, _, path = rest.partition("/")
        else:
            login, _, host = authority.rpartition("@")
        user, _, password = login.partition(":")
        return cls(scheme, host, unquote(user), unquote(password), query), "/" + path

    def __repr__(self) -> str:
        """Over HTTP, a lone user name is often a token."""
        shown = self.user and not self.password and not self.scheme.startswith("http")
        return f"{self.scheme}://{self.user + '@' if shown else ''}{self.host}"


class RemoteStore(Store):
    """A subclass makes each request through `_request`. A store pickles without its client."""

    setting_prefixes: tuple[str, ...] = ()  # of the settings that its client takes
    extra = ""  # of fastmr's, which installs the client

    def __init__(self, address: Address, settings: Mapping[str, Any]) -> None:
        self.address, self.root = address, repr(address)
        self.settings = {
            name: str(settings[name]) for name in settings if name.startswith(self.setting_prefixes)
        }

    def _connect(self) -> Any:
        raise NotImplementedError

    def read_range(self, file: Location, start: int, end: int) -> bytes:
        raise NotImplementedError

    def _client_key(self) -> object:
        return self.address, tuple(self.settings.items())

    def _may_pass(self, error: Exception) -> bool:
        refusals = FileExistsError | FileNotFoundError | IsADirectoryError | NotADirectoryError
        return (
            isinstance(error, OSError)
            and not isinstance(error, refusals | PermissionError)
            and error.errno not in _LASTING
        )

    def _request[T](self, location: Location, action: Callable[[Any], T]) -> T:
        """Call `action(client)`, and again after a fault that may pass."""
        pauses = iter(PAUSES)
        while True:
            try:
                if (key := self._client_key()) not in _clients:
                    _clients[key] = self._connect()
                return action(_clients[key])
            except FastmrError:
                raise
            except Exception as error:  # each client has kinds of its own
                if not (self._may_pass(error) and (pause := next(pauses, 0))):
                    failure = self._explain(location, error)
                    break
            time.sleep(pause)
        raise failure  # out here, so that the client's own error is not chained to it

    def _explain(self, location: Location, error: Exception) -> FastmrError:
        if isinstance(error, ImportError):
            purpose = f"{self.address.scheme}://"
            if self.extra:
                return missing_extra(self.extra, purpose)
            return UsageError(f"{purpose} needs fsspec, and its package for that store: {error}")
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        reason = re.sub(r"(://[^\s?]*)\?[^\s'\"]*", r"\1", reason)  # a query may be a signature
        for secret in sorted(filter(None, self._secrets()), key=len, reverse=True):
            reason = reason.replace(secret, "***")
        kind = "no such file: " if isinstance(error, FileNotFoundError) else ""
        return JobError(f"{location}: {kind}{reason.splitlines()[0]}")

    def _secrets(self) -> list[str]:
        words = ("key", "secret", "token", "password")
        named = [value for name, value in self.settings.items() if name.lower().endswith(words)]
        user, password = self.address.user, self.address.password
        given = [password, "" if user in self.root else user, *named]
        return [*given, *(quote(secret, safe="") for secret in given)]

    def open(
        self, file: Location, on_read: Callable[[int], None] | None = None, end: int | None = None
    ) -> IO[bytes]:
        entry = file if isinstance(file, Entry) else file.stat()
        if entry is None:
            raise JobError(f"{file}: no such file")
        return io.BufferedReader(_RangeReader(self, entry, on_read, end), 4096)


class _RangeReader(io.RawIOBase):
    """Reads in ranges that grow while the reading is sequential, with the next one on its way.

    Nothing past `end` is fetched before it is asked for.
    """

    def __init__(
        self,
        store: RemoteStore,
        file: Entry,
        on_read: Callable[[int], None] | None,
        end: int | None,
    ) -> None:
        self._store, self._file, self._on_read = store, file, on_read
        self._end = file.size if end is None else min(end, file.size)
        self._position = self._start = 0
        self._data = memoryview(b"")  # the bytes from `_start` on
        self._ahead: Future[bytes] | None = None  # those that follow them
        self._fetcher = ThreadPoolExecutor(1)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._file.size:
            return 0
        if not 0 <= self._position - self._start < len(self._data):
            self._advance(len(buffer))
        data = self._data[self._position - self._start :][: len(buffer)]
        memoryview(buffer).cast("B")[: len(data)] = data
        self._position += len(data)
        if self._on_read:
            self._on_read(len(data))
        return len(data)

    def _advance(self, wanted: int) -> None:
        follows = len(self._data) > 0 and self._position == self._start + len(self._data)
        size = max(4 * len(self._data) if follows else 0, wanted)
        ahead, self._ahead = self._ahead if follows else None, None
        data = ahead.result() if ahead else self._fetch(self._position, size)
        self._start, self._data = self._position, memoryview(data)
        if follows and self._start + len(data) < self._end:
            self._ahead = self._fetcher.submit(self._fetch, self._start + len(data), 4 * len(data))

    def _fetch(self, start: int, size: int) -> bytes:
        if start <= self._end:
            size = min(size, self._end - start + _MIN_RANGE_BYTES)
        end = min(start + min(max(size, _MIN_RANGE_BYTES), _MAX_RANGE_BYTES), self._file.size)
        data = self._store.read_range(self._file, start, end)
        if len(data) != end - start:
            raise JobError(
                f"{self._file}: got {len(data):,} bytes for the {end - start:,} at {start:,}; "
                "the file has changed, or its server does not serve ranges"
            )
        return data

    def close(self) -> None:
        self._fetcher.shutdown(wait=False, cancel_futures=True)
        self._data, self._ahead = memoryview(b""), None
        super().close()
