import os

from bench.peers.engines import chdb_insert, chdb_lines, duckdb_copy, duckdb_rows


def chdb(inputs, output):
    words = f"SELECT arrayJoin(splitByWhitespace(line)) word, _file name FROM {chdb_lines(inputs)}"
    entry = "concat('(', name, ',', toString(count()), ')') entry"
    entries = f"SELECT word, {entry} FROM ({words}) GROUP BY word, name"
    line = "word, arrayStringConcat(arraySort(groupArray(entry)), ' ')"
    chdb_insert(f"SELECT {line} FROM ({entries}) GROUP BY word ORDER BY word", output)


def duckdb(inputs, output):
    names = [os.path.basename(path) for path in inputs]
    words = f"SELECT unnest(string_split(line, ' ')) word, file_index n FROM {duckdb_rows(inputs)}"
    counts = f"SELECT word, n, count(*) uses FROM ({words}) GROUP BY word, n HAVING word <> ''"
    entries = f"list_sort(list(concat('(', {names}[n::INT + 1], ',', uses, ')')))"
    line = f"word, array_to_string({entries}, ' ')"
    duckdb_copy(f"SELECT {line} FROM ({counts}) GROUP BY word ORDER BY word", output)
