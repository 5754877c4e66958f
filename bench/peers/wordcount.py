from bench.peers.engines import chdb_insert, chdb_lines, duckdb_copy, duckdb_rows


def chdb(inputs, output):
    words = f"SELECT arrayJoin(splitByWhitespace(line)) word FROM {chdb_lines(inputs)}"
    chdb_insert(f"SELECT word, count() FROM ({words}) GROUP BY word ORDER BY word", output)


def duckdb(inputs, output):
    words = f"SELECT unnest(string_split(line, ' ')) word FROM {duckdb_rows(inputs)}"
    counts = f"SELECT word, count(*) FROM ({words}) GROUP BY word HAVING word <> ''"
    duckdb_copy(f"{counts} ORDER BY word", output)
