"""For each word, the file and the byte offset of every line where it occurs."""

import os

import fastmr


def places(offset, line, context):
    file = os.path.basename(context.path)
    for word in line.split():
        yield word, f"{file}#{offset};"


def posting_list(word, places):
    yield word, "".join(places)


job = fastmr.Job(places, posting_list)
