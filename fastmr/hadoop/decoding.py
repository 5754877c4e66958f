"""Any file as text, for `fastmr fs -text`."""

import shutil
from typing import IO

from fastmr.formats.base import Split
from fastmr.formats.storage import Entry


def write_as_text(file: Entry, stream: IO[bytes]) -> None:
    with Split(file, file.size).open() as content:
        shutil.copyfileobj(content, stream)
