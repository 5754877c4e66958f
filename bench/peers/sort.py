from bench.peers import CORES, gnu_sort, scratch
from bench.peers.engines import chdb_insert, chdb_lines, duckdb_copy, duckdb_rows


def chdb(inputs, output):
    settings = {"min_insert_block_size_rows": 0, "min_insert_block_size_bytes": 0}
    chdb_insert(f"SELECT line FROM {chdb_lines(inputs)} ORDER BY line", output, **settings)


def duckdb(inputs, output, megabytes=None):
    # With two threads, DuckDB runs out of memory at 128 MiB.
    settings = {"memory_limit": f"{megabytes}MiB", "threads": 1} if megabytes else {}
    rows = duckdb_rows(inputs, options=", buffer_size=4000000")
    duckdb_copy(f"SELECT line FROM {rows} ORDER BY line", output, **settings)


def gnu(inputs, output, megabytes):
    with scratch(output) as folder:
        gnu_sort(f"--parallel={CORES}", "-S", f"{megabytes}M", "-T", folder, "-o", output, *inputs)
