"""Revenue by customer, by a batch mapper over Parquet."""

import fastmr

COLUMNS = ["customer", "quantity", "cents"]


class Revenue(fastmr.BatchMapper):
    def map_batch(self, batch, context):
        from pyarrow.compute import multiply_checked  # here, as only the workers need it

        context.write_many(batch["customer"], multiply_checked(batch["quantity"], batch["cents"]))


job = fastmr.Job(Revenue, fastmr.Sum(), input_format=fastmr.ParquetInputFormat(COLUMNS))
