from typing import final

from fastmr._ext.table.rows import RowReader

@final
class BracketReader(RowReader): ...
