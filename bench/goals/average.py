from bench.goals import Goal, peer, same_numbers
from fastmr.bench.columns import vocabulary
from fastmr.bench.workloads import scores

FEW, MANY = scores.WORKLOADS
POLARS = {"Polars": peer("average", "polars")}


def write_long_floats(folder, scale, random):
    """Of up to 17 digits, as programs print them."""
    import polars as pl

    names, rows = pl.Series(vocabulary(random, 10_000, 4, 14)), int(20_000_000 * scale) + 1
    table = {
        "name": names.cast(pl.String).gather(random.integers(0, len(names), rows)),
        "score": random.normal(50, 30, rows),
    }
    pl.DataFrame(table).write_csv(f"{folder}/scores.txt", include_header=False, separator=" ")


LONG = FEW._replace(name="average-long", generate=write_long_floats)
GOALS = [
    Goal("average", 3, FEW, POLARS, same_numbers),
    Goal("average-long", 3, LONG, POLARS, same_numbers),
    Goal("average-many", 2, MANY, {"chdb": peer("average", "chdb")}, same_numbers),
]
