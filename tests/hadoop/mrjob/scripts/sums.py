"""Steps whose combiner, or combiner and reducer, are plain sums."""

from mrjob.job import MRJob
from mrjob.step import MRStep

AMOUNTS = {"int": 1, "big": 10**30, "float": 0.25, "bool": True, "endless": float("inf")}


class Sums(MRJob):
    def steps(self):
        return [
            MRStep(mapper=self.amounts, combiner=self.add, reducer=self.add),
            MRStep(mapper=self.by_kind, combiner=self.add, reducer=self.double),
            MRStep(combiner=self.add, reducer=self.add),
        ]

    def amounts(self, _, line):
        for word in line.split():
            for kind, amount in AMOUNTS.items():
                yield (kind, word), amount

    def by_kind(self, key, total):
        yield key[0] + "é", total

    def add(self, kind, amounts):
        """A docstring changes nothing."""
        yield (kind, sum(amounts))

    def double(self, kind, amounts):
        yield kind, 2 * sum(amounts)


if __name__ == "__main__":
    Sums.run()
