"""The job of the `parquet-sum` goal."""

import fastmr


class Revenue(fastmr.BatchMapper):
    def map_batch(self, batch, context):
        cents = batch["quantity"].to_numpy() * batch["cents"].to_numpy()
        context.write_many(batch["customer"], cents)


job = fastmr.Job(
    Revenue,
    fastmr.Sum(),
    input_format=fastmr.ParquetInputFormat(columns=["customer", "quantity", "cents"]),
)
