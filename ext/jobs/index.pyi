from typing import final

from fastmr._ext.aggregate.aggregator import Aggregator
from fastmr._ext.jobs.words import WordMapper
from fastmr._ext.task.reducers import CompiledReducer
from fastmr._ext.text.writer import BufferedWriter

@final
class PlaceMapper(WordMapper):
    def __init__(self, offset_bits: int, *word_options: object) -> None: ...

@final
class Postings(Aggregator):
    def __init__(self) -> None: ...

class PostingsReducer(CompiledReducer):
    def __init__(self, offset_bits: int, names: list[bytes]) -> None: ...

@final
class PostingsPrinter(PostingsReducer): ...

@final
class IndexWriter(BufferedWriter): ...
