from collections.abc import Iterable, Iterator
from typing import Any

import fastmr


def pages(offset: int, event: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if event["status"] == 200:
        yield event["user"], event["page"]


def count_distinct(user: str, pages: Iterable[str]) -> Iterator[tuple[str, int]]:
    yield user, len(set(pages))


job = fastmr.Job(pages, count_distinct, input_format=fastmr.JsonLinesInputFormat())
