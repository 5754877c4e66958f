"""The commonest words, as an mrjob script: fastmr mrjob mrjob_top_words.py --top 3 FILE..."""

import heapq
import re

from mrjob.job import MRJob
from mrjob.step import MRStep


class TopWords(MRJob):
    def configure_args(self):
        super().configure_args()
        self.add_passthru_arg("--top", type=int, default=10)

    def steps(self):
        return [
            MRStep(mapper=self.words, combiner=self.add, reducer=self.gather),
            MRStep(reducer=self.top),
        ]

    def words(self, _, line):
        for word in re.findall(r"\w+", line.lower()):
            yield word, 1

    def add(self, word, counts):
        yield word, sum(counts)

    def gather(self, word, counts):
        yield None, (sum(counts), word)

    def top(self, _, pairs):
        for count, word in heapq.nlargest(self.options.top, pairs):
            yield word, count


if __name__ == "__main__":
    TopWords.run()
