from bench.goals import Goal, peer
from fastmr.bench.workloads import sessions, words

WORDS, TINY, PYTHON_WORDS = words.WORKLOADS
SQL = {name: peer("wordcount", name.lower()) for name in ("chdb", "DuckDB")}

GOALS = [
    Goal("wordcount", 3, WORDS, SQL),
    Goal("wordcount-tiny", 3, TINY, SQL),
    Goal("python-words", 3, PYTHON_WORDS, {"multiprocessing": peer("by_hand", "words")}),
    Goal(
        "python-sessions",
        2.5,
        sessions.WORKLOADS[0],
        {"multiprocessing": peer("by_hand", "sessions")},
    ),
]
