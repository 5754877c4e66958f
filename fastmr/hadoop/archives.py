"""Unpacks the files of `-archives`. Nothing lands, or points, outside the archive's folder."""

import os
import shutil
import stat
import tarfile
import zipfile
import zlib

from fastmr.errors import UsageError


def unpack(path: str, name: str, folder: str) -> str:
    """Unpack the zip, jar or tar file at `path`, which messages call `name`, into a new folder."""
    os.mkdir(folder)
    folder = os.path.realpath(folder)
    try:
        # Tar first: a tar file that ends with a jar passes for a zip file.
        if os.path.isfile(path) and tarfile.is_tarfile(path):
            _unpack_tar(path, folder)
        elif zipfile.is_zipfile(path):
            _unpack_zip(path, folder)
        else:
            raise ValueError("it is not a zip, jar or tar file")
    except (
        ValueError,
        EOFError,
        OSError,
        RuntimeError,
        tarfile.TarError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise UsageError(f"cannot unpack {name}: {error}") from None
    return folder


def _inside(folder: str, member: str) -> str:
    path = os.path.realpath(os.path.join(folder, member))
    if os.path.commonpath([folder, path]) != folder:
        raise ValueError(f"{member} would lie outside its folder")
    return path


def _check_room(size: int, folder: str) -> None:
    if size > shutil.disk_usage(folder).free:
        raise ValueError(f"its {size:,} bytes do not fit in {os.path.dirname(folder)}")


def _unpack_zip(path: str, folder: str) -> None:
    with zipfile.ZipFile(path) as archive:
        _check_room(sum(member.file_size for member in archive.infolist()), folder)
        for member in archive.infolist():
            _inside(folder, member.filename)
            target = archive.extract(member, folder)
            if member.external_attr >> 16 & stat.S_IXUSR:
                os.chmod(target, 0o755)


def _unpack_tar(path: str, folder: str) -> None:
    """Symbolic links are made last, so that no file is ever written through one."""
    with tarfile.open(path) as archive:
        members = archive.getmembers()
        _check_room(sum(member.size for member in members), folder)
        for member in sorted(members, key=tarfile.TarInfo.issym):
            target = _inside(folder, member.name)
            os.makedirs(target if member.isdir() else os.path.dirname(target), exist_ok=True)
            if member.issym():
                os.symlink(member.linkname, target)
            elif member.islnk():
                os.link(_inside(folder, member.linkname), target)
            elif member.isfile() and (content := archive.extractfile(member)):
                with open(target, "wb") as file:
                    shutil.copyfileobj(content, file)
                os.chmod(target, 0o755 if member.mode & stat.S_IXUSR else 0o644)
        for member in filter(tarfile.TarInfo.issym, members):
            _inside(folder, member.name)  # where it leads, now that all the links are there
