"""Running a query to a tab-separated file on DuckDB, chdb and Polars."""

from bench.peers import CORES, scratch


def duckdb_copy(query, output, **settings):
    import duckdb

    with scratch(output) as folder:
        defaults = {"threads": CORES, "autoinstall_known_extensions": False}
        with duckdb.connect(config=defaults | settings | {"temp_directory": folder}) as database:
            database.execute("SET enable_progress_bar = false")
            layout = "FORMAT csv, HEADER false, DELIM '\t', QUOTE ''"
            database.execute(f"COPY ({query}) TO '{output}' ({layout})")


def duckdb_rows(paths, separator="\x01", options="", **columns):
    """A table expression; with no `columns`, it has whole lines as `line`."""
    return (
        f"read_csv({paths!r}, columns={columns or {'line': 'VARCHAR'}}, delim='{separator}', "
        f"header=false, quote='', escape='', auto_detect=false {options})"
    )


def chdb_insert(query, output, **settings):
    import chdb

    settings = {"max_threads": CORES, "engine_file_truncate_on_insert": 1} | settings
    listed = ", ".join(f"{name} = {value!r}" for name, value in settings.items())
    chdb.query(f"INSERT INTO FUNCTION file('{output}', TSVRaw) {query} SETTINGS {listed}")


def chdb_lines(paths):
    """A table expression with whole lines as `line`. Several files are their whole folder."""
    pattern = paths[0].rpartition("/")[0] + "/*" if paths[1:] else paths[0]
    return f"file('{pattern}', LineAsString)"


def polars_write(frame, output, streaming=True):
    layout = {"separator": "\t", "include_header": False, "quote_style": "never"}
    if streaming:
        frame.sink_csv(output, **layout)
    else:
        frame.collect(engine="in-memory").write_csv(output, **layout)
