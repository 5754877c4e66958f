from bench.peers.engines import chdb_insert, chdb_lines, polars_write


def polars(inputs, output):
    import polars as pl

    schema = {"name": pl.String, "score": pl.Float64}
    rows = pl.scan_csv(inputs, has_header=False, separator=" ", quote_char=None, schema=schema)
    polars_write(rows.group_by("name").mean().sort("name"), output)


def chdb(inputs, output):
    fields = f"SELECT splitByChar(' ', line) fields FROM {chdb_lines(inputs)}"
    means = f"SELECT fields[1] name, avg(toFloat64(fields[2])) FROM ({fields}) GROUP BY name"
    chdb_insert(f"{means} ORDER BY name", output)
