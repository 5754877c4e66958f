from bench.goals import Goal, command_line, peer
from fastmr.bench.workloads import index, sort

[INDEX], [SORT] = index.WORKLOADS, sort.WORKLOADS

GOALS = [
    Goal("index", 2.5, INDEX, {name: peer("index", name.lower()) for name in ("chdb", "DuckDB")}),
    Goal("sort", 3, SORT, {name: peer("sort", name.lower()) for name in ("chdb", "DuckDB")}),
    Goal(
        "sort-128M",
        4,
        SORT,
        {"GNU sort": peer("sort", "gnu", 128), "DuckDB": peer("sort", "duckdb", 128)},
        ours=command_line(SORT, "--memory", "128M"),
    ),
]
