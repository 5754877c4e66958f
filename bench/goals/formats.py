from functools import partial
from pathlib import Path

from bench.goals import Goal, peer
from fastmr.bench.columns import vocabulary
from fastmr.bench.workloads import Workload, events

[EVENTS] = events.WORKLOADS
REVENUE = str(Path(__file__).parent.parent / "revenue.py")


def write_sales(customers, folder, scale, random):
    import pyarrow as pa
    import pyarrow.parquet as pq

    names = pa.array(vocabulary(random, int(customers * scale) + 1, 6, 14)).cast(pa.string())
    rows = int(5_000_000 * scale) + 1
    for number in range(8):
        table = {
            "customer": names.take(random.integers(0, len(names), rows)),
            "shop": random.integers(0, 1000, rows),
            "quantity": random.integers(1, 10, rows),
            "cents": random.integers(1, 10_000, rows),
        }
        pq.write_table(pa.table(table), f"{folder}/sales-{number}.parquet")


def sales(name, customers):
    """Not among the wheel's own workloads, which need no pyarrow. DuckDB is its check."""
    summary = f"revenue of {customers:,} customers in 40M rows of Parquet, by a batch mapper"
    generate = partial(write_sales, customers)
    workload = Workload(name, summary, 0, generate, lambda inputs: ["run", REVENUE, *inputs], None)
    return Goal(name, 1, workload, {"DuckDB": peer("formats", "duckdb")})


GOALS = [
    Goal("python-jsonl", 2, EVENTS, {"multiprocessing": peer("formats", "multiprocessing")}),
    Goal("python-jsonl-dask", 3, EVENTS, {"Dask": peer("formats", "dask")}),
    sales("parquet-sum", 1_000_000),
    sales("parquet-sum-few", 10_000),
]
