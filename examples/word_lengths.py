"""How many words there are of each length."""

import fastmr


def lengths(offset, line):
    for word in line.split():
        if word.isalpha():
            yield len(word), 1


job = fastmr.Job(mapper=lengths, reducer=fastmr.Sum())
