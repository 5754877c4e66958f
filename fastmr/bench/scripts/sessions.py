from collections.abc import Iterable, Iterator

import fastmr

Visit = tuple[int, str]


def visits(offset: int, line: str) -> Iterator[tuple[str, Visit]]:
    time, user, url, _status, _size = line.split()
    yield user, (int(time), url)


def count_sessions(user: str, visits: Iterable[Visit]) -> Iterator[tuple[str, int]]:
    """A gap of over 30 minutes starts a new session."""
    sessions, last = 0, None
    for time, _url in sorted(visits):
        if last is None or time - last > 1800:
            sessions += 1
        last = time
    yield user, sessions


job = fastmr.Job(mapper=visits, reducer=count_sessions)
