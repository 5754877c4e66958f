"""Word count with a combiner that filters, and a partitioner of its own."""

import re

import fastmr

WORD = re.compile(r"\w{2,}", re.ASCII)


def tokens(offset, line):
    for token in line.lower().split(" "):
        if token:
            yield token, 1


def only_words(token, counts):
    """Every record passes through the combiner, so it may drop some."""
    if WORD.fullmatch(token):
        for count in counts:
            yield token, count


def parity(token, count, reducers):
    return (len(token) + count) % 2


def total(word, counts):
    yield word, sum(counts)


job = fastmr.Job(tokens, total, combiner=only_words, partitioner=parity, reducers=2)
