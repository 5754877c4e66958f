"""Joins pieces of a format whose files start with a head, as SequenceFiles do.

Each piece is a whole file. The head may depend on the records, so a piece without any has no say.
"""

from collections.abc import Sequence

from fastmr.engine.output.slots import Piece
from fastmr.errors import JobError
from fastmr.formats.base import OutputFormat


def join_heads(
    pieces: Sequence[Piece], output_format: OutputFormat, one_file: bool = False
) -> Sequence[Piece]:
    """The pieces, with each part's head, or with `one_file` the only head, left in just once."""
    if not any(piece.head for piece in pieces):
        return pieces
    heads: dict[str, bytes] = {}
    files: dict[str, list[Piece]] = {}
    for piece in pieces:
        files.setdefault("" if one_file else piece.part, []).append(piece)
        if _has_records(piece) and heads.setdefault(piece.name, piece.head) != piece.head:
            explain = output_format.explain_heads  # type: ignore[attr-defined]
            raise JobError(explain(heads[piece.name], piece.head))
    joined = []
    for candidates in files.values():
        first, *rest = list(filter(_has_records, candidates)) or candidates[:1]
        skip = len(first.head)
        joined += [first, *(piece._replace(skip=skip, size=piece.size - skip) for piece in rest)]
    return joined


def _has_records(piece: Piece) -> bool:
    return piece.size > len(piece.head)
