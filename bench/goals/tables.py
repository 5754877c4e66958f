"""Tables in and out: Parquet, and a wide CSV file."""

import sys
from functools import partial

import numpy as np

from bench.goals import Goal, peer, same_bytes, same_numbers
from fastmr.bench.columns import integers, vocabulary, write_rows
from fastmr.bench.timing import bytes_to_warm, time_command
from fastmr.bench.workloads import Workload


def scripted(name, ratio, workload, peers, agree=same_bytes):
    """fastmr's side is the job of that name in bench/scripts/tables.py."""

    def ours(inputs, output):
        command = [sys.executable, "-m", "bench.scripts.tables", name, *inputs, output]
        return time_command(command, bytes_to_warm(inputs))

    return Goal(name, ratio, workload, peers, agree, ours)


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
    workload = Workload(name, summary, 0, generate, None, None)
    return scripted(name, 1, workload, {"DuckDB": peer("tables", "duckdb_parquet")})


def write_orders(folder, scale, random):
    names, numbers = vocabulary(random, 10_000, 6, 14), integers(np.arange(100_000))
    days = np.arange("2024-01", "2025-01", dtype="M8[D]").astype("S10")
    header = [b"order,day,customer,shop,product,quantity,cents,weight,note\n"]

    def columns(count):
        def below(limit):
            return numbers[random.integers(1, limit, count)]

        def words():
            return random.choice(names, count)

        first = np.array([header.pop() if header else b"", b""])[np.minimum(np.arange(count), 1)]
        return (
            *(first, below(100_000), below(100_000), b",", random.choice(days, count), b","),
            *(words(), b",", below(1000), b",", words(), b",", below(10), b",", below(10_000)),
            *(b",", below(100), b".", below(100), b",", words(), b" ", words(), b"\n"),
        )

    write_rows(f"{folder}/orders.csv", int(5_000_000 * scale) + 1, columns)


ORDERS = Workload(
    "orders",
    "5M rows of CSV with 9 columns",
    0,
    write_orders,
    lambda inputs: ["average", *inputs, "--key", "customer", "--value", "weight"],
    None,
)


def same_rows(ours, theirs):
    import polars as pl

    return pl.read_parquet(f"{ours}/*.parquet").equals(pl.read_parquet(theirs))


def polars(query):
    return {"Polars": peer("tables", f"polars_{query}")}


BY_HAND = {"multiprocessing": peer("tables", "multiprocessing")}
GOALS = [
    sales("parquet-sum", 1_000_000),
    sales("parquet-sum-few", 10_000),
    Goal("average-wide", 3, ORDERS, polars("mean"), same_numbers),
    scripted("csv-sum", 1, ORDERS, polars("sum")),
    scripted("python-csv", 2, ORDERS, BY_HAND),
    scripted("csv-to-parquet", 1, ORDERS, polars("convert"), same_rows),
]
