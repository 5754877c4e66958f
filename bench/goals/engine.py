import re
import sys

from bench.goals import Goal, peer, read_output
from fastmr.bench.timing import bytes_to_warm, time_command
from fastmr.bench.workloads import sessions, words

WORDS, TINY, PYTHON_WORDS = words.WORKLOADS
SQL = {name: peer("wordcount", name.lower()) for name in ("chdb", "DuckDB")}

[SESSIONS] = sessions.WORKLOADS
COUNT = (
    "import sys, fastmr, bench.keys; mapper = getattr(bench.keys, sys.argv[1]);"
    "fastmr.Job(mapper, fastmr.Sum()).run(sys.argv[3:], sys.argv[2])"
)


def same_counts(ours, theirs):
    """The peer sorts its lines as text, and prints keys as Python does."""
    left, right = (
        sorted(re.sub(rb"(?m)^b'|[][()'\" ]", b"", read_output(path)).splitlines())
        for path in (ours, theirs)
    )
    return left == right


def keyed(kind):
    def side(inputs, output):
        command = [sys.executable, "-c", COUNT, kind, output, *inputs]
        return time_command(command, bytes_to_warm(inputs))

    peers = {"multiprocessing": peer("by_hand", "keyed", kind)}
    return Goal(f"python-{kind.replace('_', '-')}", 1, SESSIONS, peers, same_counts, side)


GOALS = [
    Goal("wordcount", 3, WORDS, SQL),
    Goal("wordcount-tiny", 3, TINY, SQL),
    Goal("python-words", 3, PYTHON_WORDS, {"multiprocessing": peer("by_hand", "words")}),
    Goal("python-sessions", 2.5, SESSIONS, {"multiprocessing": peer("by_hand", "sessions")}),
    *map(keyed, ["ints", "floats", "tuples", "byte_strings"]),
]
