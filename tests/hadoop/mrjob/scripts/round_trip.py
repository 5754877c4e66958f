"""Shows what JSON makes of keys and values, through every shape of step."""

from mrjob.job import MRJob
from mrjob.step import MRStep

ITEMS = [(1, "a"), {1: (2, None)}, {"k": [1.5, True]}, 'q"\\\t\x7f', "é😀", 10**30, 1e300 * 1e300]


class RoundTrip(MRJob):
    def steps(self):
        return [
            MRStep(reducer=self.spread),
            MRStep(mapper=self.wrap),
            MRStep(combiner=self.same, reducer=self.describe),
            MRStep(reducer=self.same),
        ]

    def spread(self, key, lines):
        for line in lines:
            for item in ITEMS:
                yield (line, item), item

    def wrap(self, key, value):
        yield tuple(key), (repr(key), repr(value), value)

    def same(self, key, values):
        return ((key, value) for value in values)

    def describe(self, key, values):
        yield key, [(repr(value), value) for value in values]


if __name__ == "__main__":
    RoundTrip.run()
