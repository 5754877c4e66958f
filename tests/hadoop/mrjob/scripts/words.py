"""One step, with all nine methods and counters."""

from collections import Counter

from mrjob.job import MRJob


class Words(MRJob):
    def mapper_init(self):
        self.initials = Counter()

    def mapper(self, _, line):
        self.increment_counter("lines, by kind", "full" if line else "empty")
        for word in line.split():
            self.initials[word[0]] += 1
            yield [word, 1]

    def mapper_final(self):
        return [(("initial", letter), count) for letter, count in self.initials.items()]

    def combiner_init(self):
        self.total = 0

    def combiner(self, key, counts):
        count = sum(counts)
        self.total += count
        yield key, count

    def combiner_final(self):
        yield None, self.total

    def reducer_init(self):
        self.held = []

    def reducer(self, key, counts):
        self.increment_counter("keys", "seen")
        self.held.append((key, next(counts) + sum(counts)))

    def reducer_final(self):
        yield from self.held


if __name__ == "__main__":
    Words.run()
