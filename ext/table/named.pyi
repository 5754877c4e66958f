from typing import final

from fastmr._ext.table.rows import RowReader
from fastmr._ext.task.context import Context

@final
class NamedReader(RowReader):
    def pump(self, context: Context) -> int: ...
