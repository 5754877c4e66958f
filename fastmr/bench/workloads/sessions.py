"""Sessions in a web log: a Python mapper and reducer, with no combiner."""

from collections import defaultdict

from fastmr.bench.columns import Random, integers, vocabulary, write_rows, zipf_ranks
from fastmr.bench.scripts import sessions
from fastmr.bench.workloads import Workload, output_lines


def generate(folder: str, scale: float, random: Random) -> None:
    users, pages = vocabulary(random, int(500_000 * scale) + 1, 6), vocabulary(random, 100_000)
    write_rows(
        f"{folder}/access.log",
        int(5_000_000 * scale) + 1,
        lambda count: (
            integers(1_700_000_000 + random.integers(0, 86_400, count)),
            b" ",
            random.choice(users, count),
            b" /page/",
            pages[zipf_ranks(random, len(pages), count)],
            b" 200 ",
            integers(random.integers(0, 100_000, count)),
            b"\n",
        ),
    )


def check(inputs: list[str], output: str) -> bool:
    groups = defaultdict(list)
    with open(inputs[0]) as file:
        for line in file:
            for user, visit in sessions.visits(0, line):
                groups[user].append(visit)
    pairs = (
        pair for user in sorted(groups) for pair in sessions.count_sessions(user, groups[user])
    )
    return output_lines(output) == [f"{user}\t{count}".encode() for user, count in pairs]


WORKLOADS = [
    Workload(
        "python-sessions",
        "sessions of 500k users in 5M log lines, by a Python mapper and reducer",
        215_000_000,
        generate,
        lambda inputs: ["run", sessions.__file__, *inputs],
        check,
    )
]
