"""Which store a path or URL is on."""

import os
import posixpath
from collections.abc import Mapping
from typing import Any

from fastmr.errors import UsageError
from fastmr.formats.storage.base import Location
from fastmr.formats.storage.local import LOCAL


def locate(text: str | os.PathLike[str], settings: Mapping[str, Any]) -> Location:
    """A bare path lies on the default file system, if `settings` name one; if not, it is local."""
    text = os.fspath(text)
    if isinstance(text, Location):
        return text
    default = _default_file_system(settings)
    scheme, separator, rest = text.partition("://")
    if text.startswith("file:/"):
        return _local(text)
    if not (separator and scheme.isascii() and scheme.replace("+", "").isalnum()):
        if not (default and text):
            is_home = text.startswith("~/") and not os.path.isdir("~")
            return Location(LOCAL, os.path.expanduser(text) if is_home else text)
        return Location(locate(default, settings).store, _absolute(text))
    if rest.startswith("/") and default.startswith(scheme + "://") and default[-1] != "/":
        return Location(locate(default, settings).store, _absolute(rest))
    return _remote(scheme.lower(), rest, settings)


def _default_file_system(settings: Mapping[str, Any]) -> str:
    """Its URL, or "" for the local one."""
    url = str(settings.get("fs.defaultFS") or settings.get("fs.default.name") or "").strip()
    if url in ("", "local") or url.startswith("file:"):
        return ""
    scheme, _, rest = url.rpartition("://")
    return f"{scheme or 'hdfs'}://{rest.rstrip('/')}"  # the oldest form is a bare host:port


def _local(url: str) -> Location:
    path = url.removeprefix("file:")
    if path.startswith("//"):
        host, _, path = path[2:].partition("/")
        if host not in ("", "localhost"):
            raise UsageError("a file URL takes three slashes and a full path: file:///data/in")
    return Location(LOCAL, "/" + path.lstrip("/"))


def _absolute(path: str) -> str:
    if not path.startswith("/"):
        import getpass

        path = f"/user/{os.environ.get('HADOOP_USER_NAME') or getpass.getuser()}/{path}"
    return posixpath.normpath("/" + path.lstrip("/"))


def _remote(scheme: str, rest: str, settings: Mapping[str, Any]) -> Location:
    from fastmr.formats.storage.remote import Address

    address, path = Address.parse(scheme, rest)
    if scheme in ("hdfs", "viewfs"):
        from fastmr.formats.storage.hdfs import HdfsStore

        return Location(HdfsStore(address, settings), _absolute(path))
    from fastmr.formats.storage.objects import FsspecStore, S3Store

    if scheme in ("s3", "s3a", "s3n"):
        return Location(S3Store(address, settings), _absolute(path))
    return Location(FsspecStore(address, {}), _absolute(path))
