"""Passes objects of the script's own class, and keeps a mapper's totals in a global."""

from mrjob.job import MRJob
from mrjob.protocol import PickleProtocol

SEEN = []


class Tally:
    def __init__(self, count):
        self.count = count


class Pickled(MRJob):
    INTERNAL_PROTOCOL = PickleProtocol

    def mapper(self, _, line):
        SEEN.append(line)

    def mapper_final(self):
        for line in SEEN:
            yield len(line) % 2, Tally(1)

    def combiner(self, key, tallies):
        yield key, Tally(sum(tally.count for tally in tallies))

    def reducer(self, key, tallies):
        yield key, sum(tally.count for tally in tallies)


if __name__ == "__main__":
    Pickled.run()
