"""Each name's mean score, from `name score` lines that the input format cuts up."""

import fastmr


def score(name, points):
    if name or points:
        yield name, int(points)


def whole_mean(name, scores):
    yield name, int(sum(scores) / len(scores))  # toward zero, as Java's division


job = fastmr.Job(score, whole_mean, input_format=fastmr.KeyValueTextInputFormat(" "))
