"""Each name's mean score, from `name score` lines that the mapper cuts up."""

import fastmr


def score(offset, line):
    if line.strip():
        name, points = line.rsplit(maxsplit=1)
        yield name, int(points)


def whole_mean(name, scores):
    yield name, int(sum(scores) / len(scores))  # toward zero, as Java's division


job = fastmr.Job(score, whole_mean)
