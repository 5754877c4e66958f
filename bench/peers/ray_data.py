"""Ray Data, on the cluster that is running. It writes a folder of files in key order."""

from itertools import groupby
from operator import itemgetter

from bench.peers.by_hand import count_sessions, parse_visit


def read_lines(inputs):
    import ray
    from pyarrow import csv

    ray.init("auto", logging_level="ERROR")
    settings = ray.data.DataContext.get_current()
    settings.enable_progress_bars = False
    settings.execution_options.preserve_order = True
    # Arrow's reader is several times faster than read_text, which decodes in Python.
    return ray.data.read_csv(
        inputs,
        read_options=csv.ReadOptions(column_names=["line"], block_size=8 << 20),
        parse_options=csv.ParseOptions(delimiter="\x01", quote_char=False),
    )


def write_text(rows, output):
    from pyarrow import csv

    layout = {"include_header": False, "delimiter": "\t", "quoting_style": "none"}
    rows.write_csv(output, arrow_csv_args_fn=lambda: {"write_options": csv.WriteOptions(**layout)})


def sort(inputs, output):
    write_text(read_lines(inputs).sort("line"), output)


def sessions(inputs, output):
    """A sort keeps each user within one block, and is far faster than map_groups."""
    import pyarrow

    def parse(block):
        lines = block["line"].to_pylist()
        rows = [(user, *visit) for line in lines for user, visit in parse_visit(0, line)]
        return pyarrow.table(list(zip(*rows, strict=True)), names=["user", "time", "url"])

    def reduce(block):
        users, times, urls = (column.to_pylist() for column in block.columns)
        groups = groupby(zip(users, zip(times, urls, strict=True), strict=True), itemgetter(0))
        rows = [(user, count_sessions(map(itemgetter(1), group))) for user, group in groups]
        return pyarrow.table(list(zip(*rows, strict=True)), names=["user", "sessions"])

    visits = read_lines(inputs).map_batches(parse, batch_format="pyarrow", batch_size=65_536)
    write_text(
        visits.sort("user").map_batches(reduce, batch_format="pyarrow", batch_size=None), output
    )
