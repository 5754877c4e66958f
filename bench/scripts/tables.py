"""Jobs over tables: python -m bench.scripts.tables JOB INPUT... OUTPUT"""

import sys

import fastmr

COLUMNS = ["customer", "quantity", "cents"]
WHOLE = {"quantity": int, "cents": int}


def revenue(offset, row):
    yield row["customer"], row["quantity"] * row["cents"]


class Revenue(fastmr.BatchMapper):
    def map_batch(self, batch, context):
        from pyarrow.compute import multiply_checked  # here, as only the workers need it

        context.write_many(batch["customer"], multiply_checked(batch["quantity"], batch["cents"]))


class Rows(fastmr.BatchMapper):
    def map_batch(self, batch, context):
        context.write_many(None, batch)


def summing(mapper, reader):
    return fastmr.Job(mapper, fastmr.Sum(), input_format=reader)


JOBS = {
    "parquet-sum": lambda: summing(Revenue, fastmr.ParquetInputFormat(COLUMNS)),
    "parquet-sum-few": lambda: summing(Revenue, fastmr.ParquetInputFormat(COLUMNS, ["customer"])),
    "csv-sum": lambda: summing(Revenue, fastmr.CsvInputFormat(columns=COLUMNS, types=WHOLE)),
    "python-csv": lambda: summing(revenue, fastmr.CsvInputFormat(columns=COLUMNS, types=WHOLE)),
    "csv-to-parquet": lambda: fastmr.Job(
        Rows,
        reducers=0,
        input_format=fastmr.CsvInputFormat(
            types=WHOLE | {"order": int, "shop": int, "weight": float}
        ),
        output_format=fastmr.ParquetOutputFormat(),
    ),
}

if __name__ == "__main__":
    name, *inputs, output = sys.argv[1:]
    JOBS[name]().run(inputs, output)
