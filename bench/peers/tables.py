from collections import defaultdict

from bench.peers import by_hand
from bench.peers.engines import duckdb_copy, polars_write


def duckdb_parquet(inputs, output):
    sums = f"SELECT customer, sum(quantity * cents) FROM read_parquet({inputs!r}) GROUP BY customer"
    duckdb_copy(f"{sums} ORDER BY customer", output)


def polars_mean(inputs, output):
    import polars as pl

    means = pl.scan_csv(inputs).group_by("customer").agg(pl.col("weight").mean())
    polars_write(means.sort("customer"), output)


def polars_sum(inputs, output):
    import polars as pl

    sums = (
        pl.scan_csv(inputs).group_by("customer").agg((pl.col("quantity") * pl.col("cents")).sum())
    )
    polars_write(sums.sort("customer"), output)


def polars_convert(inputs, output):
    import polars as pl

    pl.scan_csv(inputs).sink_parquet(output, compression="snappy")


def revenue(row):
    yield row[2], int(row[5]) * int(row[6])


def multiprocessing(inputs, output):
    import csv

    def gather(worker):
        sums, mapper, header = defaultdict(int), revenue, worker == 0
        for lines in by_hand.share_of_lines(inputs[0], worker):
            for row in csv.reader(lines[header:]):
                for key, value in mapper(row):
                    sums[key] += value
            header = False
        return sums

    by_hand.shuffle(gather, None, output)
