"""HDFS, through hdfs-native's own client: its fsspec layer cuts paths at `#`, `?` and `;`."""

import os
import shutil
from collections.abc import Callable
from typing import Any

from fastmr.formats.storage.base import Entry, Location
from fastmr.formats.storage.remote import RemoteStore


class HdfsStore(RemoteStore):
    setting_prefixes = ("dfs.", "fs.default", "fs.viewfs.", "hadoop.")
    extra = "hdfs"

    def _client_key(self) -> object:
        identity = [os.environ.get(name) for name in ("HADOOP_USER_NAME", "HADOOP_CONF_DIR")]
        return super()._client_key(), *identity

    def _connect(self) -> Any:
        from hdfs_native import Client

        return Client(f"{self.address.scheme}://{self.address.host}", self.settings)

    def _may_pass(self, error: Exception) -> bool:
        # The client reports a DataNode's failures, and the NameNode's answers, as RuntimeError.
        lasting = "org.apache.hadoop" in str(error) and "Retriable" not in str(error)
        return super()._may_pass(error) or (isinstance(error, RuntimeError) and not lasting)

    def _entry(self, location: Location, status: Any) -> Entry:
        entry = Entry(self, location.path)
        entry.kind = "folder" if status.isdir else "file"
        entry.size, entry.modified = status.length, status.modification_time / 1000
        entry.permission, entry.owner, entry.group = status.permission, status.owner, status.group
        entry.copies = status.replication or 1
        return entry

    def stat(self, location: Location) -> Entry | None:
        def look(client: Any) -> Entry | None:
            try:
                return self._entry(location, client.get_file_info(location.path))
            except FileNotFoundError:
                return None

        return self._request(location, look)

    def children(self, folder: Location, wanted: Callable[[str], object] = bool) -> list[Entry]:
        found = self._request(folder, lambda client: list(client.list_status(folder.path)))
        named = {status.path.rpartition("/")[2]: status for status in found}
        return [self._entry(folder / name, named[name]) for name in sorted(named) if wanted(name)]

    def read_range(self, file: Location, start: int, end: int) -> bytes:
        def read(client: Any) -> Any:
            reader = client.read(file.path)
            size = min(end, len(reader)) - start  # the client panics past the end
            return reader.read_range(start, size) if size > 0 else b""

        return bytes(self._request(file, read))

    def upload(self, local: str, target: Location) -> None:
        def write(client: Any) -> None:
            from hdfs_native import WriteOptions

            options = WriteOptions(overwrite=True)
            if replication := self.settings.get("dfs.replication"):
                options.replication = int(replication)
            with open(local, "rb") as source, client.create(target.path, options) as file:
                shutil.copyfileobj(source, file, 1 << 20)

        self._request(target, write)

    def make_folder(self, folder: Location) -> None:
        self._request(folder, lambda client: client.mkdirs(folder.path, 0o755, True))

    def move(self, source: Location, target: Location, replace: bool = False) -> None:
        tries = 0

        def rename(client: Any) -> None:
            nonlocal tries
            tries += 1
            if tries == 1 or source.stat() or not target.stat():  # else only the reply was lost
                client.rename(source.path, target.path, replace)

        self._request(target, rename)

    def remove(self, location: Location) -> None:
        self._request(location, lambda client: client.delete(location.path, True))
