"""Both operands in one folder, as the textbook job takes them."""

import re
from typing import NamedTuple

from fastmr.engine.run import Run
from fastmr.errors import InputNotFoundError, UsageError
from fastmr.formats.storage import locate
from fastmr.inputs import find_sources
from fastmr.jobs.matmul.files import FileOperand
from fastmr.jobs.matmul.formats import MatrixInputFormat
from fastmr.jobs.matmul.frame import Axis, Frame


class InFolder(NamedTuple):
    """A folder's entries that start with a letter. A lone `M_3_2` declares its shape."""

    folder: str
    letter: str

    def operand(self, reader: MatrixInputFormat, run: Run) -> FileOperand:
        folder = locate(self.folder, run.options.conf).stat()
        if not folder or folder.kind != "folder":
            raise UsageError("give two matrices, or one folder with the files M* and N*")
        entries = list(folder.store.children(folder, lambda name: name.startswith(self.letter)))
        if not entries:
            raise InputNotFoundError(f"no file in {folder} starts with {self.letter}")
        name, frame = str(entries[0]), None
        shape = re.search(r"/[MN]_([0-9]+)_([0-9]+)(\.\w+)*$", name)
        if shape and len(entries) == 1:
            frame = Frame(name, Axis(int(shape[1]), True), Axis(int(shape[2]), True))
        return FileOperand(find_sources(entries, run), reader, frame)
