from re import Pattern

from fastmr._ext.task.mappers import TextMapper

class WordMapper(TextMapper):
    def __init__(
        self, lower: bool = False, min_length: int = 0, pattern: Pattern[str] | None = None
    ) -> None: ...
