"""S3, and the other stores that fsspec knows. None is trusted to rename a folder.

Only fsspec's calls on one file are used: `rm`, `copy` and `put` would expand a name as a glob.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import quote

from fastmr.errors import JobError
from fastmr.formats.storage.base import ATTEMPTS_PREFIX, SUCCESS, Entry, Location
from fastmr.formats.storage.remote import PARALLEL_REQUESTS, RemoteStore

_PART_BYTES = 8 << 20
_MAX_PARTS = 10_000
# botocore's and aiohttp's failures of transport, which are no OSError; and HTTP's "try again".
_TRANSPORT = {
    "ClientConnectionError",
    "ClientPayloadError",
    "ConnectionError",
    "HTTPClientError",
    "IncompleteRead",
    "IncompleteReadError",
}
_BUSY = (408, 429, 500, 502, 503, 504)


def _check_finished(folder: Location, names: list[str], wanted: Callable[[str], object]) -> None:
    """Whoever skips the hidden sign of an unfinished output would take its parts for the whole."""
    signs = [name for name in names if name.startswith(ATTEMPTS_PREFIX)]
    if SUCCESS not in names and not all(map(wanted, signs)):
        raise JobError(
            f"{folder} is the output of a job that is still running or was cut short; "
            "wait for it, or run it again"
        )


class FsspecStore(RemoteStore):
    renames = False
    _copy_options: dict[str, object] = {}

    def _url(self, path: str) -> str:
        scheme, host, user, password, query = self.address
        login = ":".join(quote(each, safe="") for each in (user, password) if each)
        return f"{scheme}://{login and login + '@'}{host}{path}{query and '?' + query}"

    def _connect(self) -> Any:
        import fsspec

        fs, _ = fsspec.url_to_fs(self._url("/"), use_listings_cache=False, skip_instance_cache=True)
        if self.address.scheme in ("http", "https"):
            fs.retries = 0  # `_request` retries; fsspec would log each URL with its signature
        return fs

    def _may_pass(self, error: Exception) -> bool:
        kinds = {kind.__name__ for kind in type(error).__mro__}
        status = getattr(error, "status", None)
        return super()._may_pass(error) or bool(kinds & _TRANSPORT) or status in _BUSY

    def _on(self, location: Location, action: Callable[[Any, str], Any]) -> Any:
        """Request `action(file system, its own path for the location)`."""
        return self._request(location, lambda fs: action(fs, self._own_path(fs, location)))

    def _own_path(self, fs: Any, location: Location) -> str:
        return str(fs._strip_protocol(self._url(location.path)))

    def _entry(self, location: Location, details: dict[str, Any]) -> Entry:
        entry = Entry(self, location.path)
        if details["type"] == "directory":
            entry.kind = "folder"
        elif details.get("size") is None:
            raise JobError(f"{location}: its server does not tell the size of this file")
        else:
            entry.size, entry.version = details["size"], details.get("ETag")
        modified = details.get("LastModified") or details.get("mtime")
        if isinstance(modified, datetime | int | float):
            entry.modified = modified.timestamp() if isinstance(modified, datetime) else modified
        return entry

    def stat(self, location: Location) -> Entry | None:
        def look(fs: Any, path: str) -> Any:
            with suppress(FileNotFoundError, NotADirectoryError):
                return fs.info(path)

        details = self._on(location, look)
        return self._entry(location, details) if details else None

    def children(self, folder: Location, wanted: Callable[[str], object] = bool) -> list[Entry]:
        def look(fs: Any, path: str) -> list[tuple[str, Any]]:
            named = []  # not a dict: an object and a folder may have the same name
            with suppress(FileNotFoundError):  # a folder ends with its last object
                for details in fs.ls(path, detail=True):
                    name = details["name"].rstrip("/")
                    if name != path.rstrip("/"):
                        named.append((name.rpartition("/")[2], details))
                    elif details["type"] == "directory" and details["name"].endswith("/"):
                        raise JobError(f"{folder} holds names with //, which no path reaches")
            return named

        named = sorted(self._on(folder, look), key=lambda pair: pair[0])
        _check_finished(folder, [name for name, _ in named], wanted)
        return [self._entry(folder / name, details) for name, details in named if wanted(name)]

    def read_range(self, file: Location, start: int, end: int) -> bytes:
        return bytes(self._on(file, lambda fs, path: fs.cat_file(path, start=start, end=end)))

    def upload(self, local: str, target: Location) -> None:
        self._make_parent(target)
        self._on(target, lambda fs, path: fs.put_file(local, path))

    def _make_parent(self, file: Location) -> None:
        # Object stores, whose clients are asynchronous, have no folders; they would make a bucket.
        if not self._on(file, lambda fs, path: fs.async_impl):
            self.make_folder(file.parent)

    def make_folder(self, folder: Location) -> None:
        self._on(folder, lambda fs, path: fs.makedirs(path, exist_ok=True))

    def move(self, source: Location, target: Location, replace: bool = False) -> None:
        def copy(fs: Any, path: str) -> None:
            rename_or_copy = fs.cp_file if fs.async_impl else fs.mv
            rename_or_copy(self._own_path(fs, source), path, **self._copy_options)

        self._make_parent(target)
        self._on(target, copy)
        self._remove_file(source)

    def remove(self, location: Location) -> None:
        entry = location if isinstance(location, Entry) else location.stat()
        if entry and entry.kind == "folder":
            children = self.children(entry)
            with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
                list(pool.map(self.remove, [each for each in children if each.kind != "folder"]))
            for folder in (each for each in children if each.kind == "folder"):
                self.remove(folder)
            self._remove_folder(entry)
        elif entry:
            self._remove_file(entry)

    def _remove_file(self, file: Location) -> None:
        def delete(fs: Any, path: str) -> None:
            with suppress(FileNotFoundError):
                fs.rm_file(path)

        self._on(file, delete)

    def _remove_folder(self, folder: Location) -> None:
        self._on(folder, lambda fs, path: fs.async_impl or fs.rmdir(path))


class S3Store(FsspecStore):
    """Takes S3A's settings; what they leave open comes from AWS's own variables and files."""

    setting_prefixes = ("fs.s3a.",)
    extra = "s3"
    _copy_options = {"block": 1 << 30}  # with s3fs's own 50 MB, _MAX_PARTS end at 500 GB

    def _setting(self, name: str) -> str | None:
        of_bucket = self.settings.get(f"fs.s3a.bucket.{self.address.host}.{name}")
        return (of_bucket or self.settings.get(f"fs.s3a.{name}", "")).strip() or None

    def _client_key(self) -> object:
        return super()._client_key(), *self._aws_variables().items()

    @staticmethod
    def _aws_variables() -> dict[str, str]:
        return {name: os.environ[name] for name in os.environ if name.startswith("AWS_")}

    def _secrets(self) -> list[str]:
        variables = self._aws_variables()
        secret = [name for name in variables if "KEY" in name or "TOKEN" in name]
        return super()._secrets() + [variables[name] for name in secret]

    def _connect(self) -> Any:
        from s3fs import S3FileSystem  # type: ignore[import-untyped]

        endpoint = self._setting("endpoint")
        if endpoint and "://" not in endpoint:
            plain = (self._setting("connection.ssl.enabled") or "").lower() == "false"
            endpoint = f"{'http' if plain else 'https'}://{endpoint}"
        config: dict[str, Any] = {"retries": {"mode": "standard", "total_max_attempts": 2}}
        if (self._setting("path.style.access") or "").lower() == "true":
            config["s3"] = {"addressing_style": "path"}
        providers = self._setting("aws.credentials.provider") or ""
        region = self._setting("endpoint.region")
        return S3FileSystem(
            anon=providers.endswith("AnonymousAWSCredentialsProvider") and "," not in providers,
            endpoint_url=endpoint,
            key=self.address.user or self._setting("access.key"),
            secret=self.address.password or self._setting("secret.key"),
            token=self._setting("session.token"),
            client_kwargs={"region_name": region} if region else {},
            config_kwargs=config,
            use_listings_cache=False,
            skip_instance_cache=True,
        )

    def _own_path(self, fs: Any, location: Location) -> str:
        if "?versionId=" in location.path:  # s3fs would cut the name there
            raise JobError(f"{location}: fastmr does not take versions of an object")
        return (self.address.host + location.path).rstrip("/")

    def stat(self, location: Location) -> Entry | None:
        """Some tools mark a folder with an empty object of its name, which must not hide it."""
        entry = super().stat(location)
        if entry and entry.kind == "file" and entry.size == 0:
            below = {"Bucket": self.address.host, "Prefix": f"{entry.path[1:]}/", "MaxKeys": 1}
            if self._on(entry, lambda fs, _: fs.call_s3("list_objects_v2", **below)).get(
                "Contents"
            ):
                entry.kind, entry.version = "folder", None
        return entry

    def upload(self, local: str, target: Location) -> None:
        part = max(_PART_BYTES, os.path.getsize(local) // _MAX_PARTS + 1)
        self._on(
            target, lambda fs, path: fs.put_file(local, path, chunksize=part, max_concurrency=3)
        )

    def make_folder(self, folder: Location) -> None:
        """A bucket, or an empty object whose name ends with a slash, as S3A makes."""
        if folder.path == "/":
            super().make_folder(folder)
        else:
            self._on(folder, lambda fs, path: fs.pipe_file(path + "/", b""))

    def _remove_folder(self, folder: Location) -> None:
        self._on(folder, lambda fs, path: fs.rm_file(path + "/"))
