"""Jobs over a wide CSV file: python -m bench.scripts.orders JOB INPUT... OUTPUT"""

import sys

import fastmr
from bench.scripts.revenue import COLUMNS, Revenue

WHOLE = {"quantity": int, "cents": int}
TYPES = WHOLE | {"order": int, "shop": int, "weight": float}


def revenue(offset, row):
    yield row["customer"], row["quantity"] * row["cents"]


class Rows(fastmr.BatchMapper):
    def map_batch(self, batch, context):
        context.write_many(None, batch)


def summing(mapper):
    return fastmr.Job(
        mapper, fastmr.Sum(), input_format=fastmr.CsvInputFormat(columns=COLUMNS, types=WHOLE)
    )


def converting():
    reader, writer = fastmr.CsvInputFormat(types=TYPES), fastmr.ParquetOutputFormat()
    return fastmr.Job(Rows, reducers=0, input_format=reader, output_format=writer)


if __name__ == "__main__":
    name, *inputs, output = sys.argv[1:]
    job = converting() if name == "convert" else summing(Revenue if name == "batch" else revenue)
    job.run(inputs, output)
