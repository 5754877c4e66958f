"""Mappers of log lines, one for each type of key, for fastmr and for its peer."""


def ints(offset, line):
    yield int(line.split()[4]), 1


def floats(offset, line):
    yield int(line.split()[4]) / 7, 1


def tuples(offset, line):
    _time, user, _url, status, _size = line.split()
    yield (user, int(status)), 1


def byte_strings(offset, line):
    yield line.split()[1].encode(), 1
