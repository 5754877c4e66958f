from collections.abc import Iterator

import fastmr


def words(offset: int, line: str) -> Iterator[tuple[str, int]]:
    for word in line.split():
        yield word, 1


job = fastmr.Job(mapper=words, reducer=fastmr.Sum())
