"""For each word, how often it occurs in each file.

The key is (word, file), so the shuffle sorts the files. Partitioning by the word alone brings
a word's keys to one reducer, one after another.
"""

import os

import fastmr


class FileNameInputFormat(fastmr.TextInputFormat):
    """Each line, with its file's name as the key."""

    def read(self, split):
        file = os.path.basename(split.path)
        for _, line in super().read(split):
            yield file, line


def occurrences(file, line):
    for word in line.split():
        yield (word, file), 1


def by_word(key, count, reducers):
    word, _ = key
    return fastmr.hash_partition(word, reducers)


class PostingLists(fastmr.Reducer):
    def setup(self, context):
        self.word, self.postings = None, []

    def reduce(self, key, counts, context):
        word, file = key
        if word != self.word:
            self.flush(context)
        self.word = word
        self.postings.append(f" ({file},{sum(counts)}) ")

    def cleanup(self, context):
        self.flush(context)  # no later key ends the last word

    def flush(self, context):
        if self.postings:
            context.write(self.word, "".join(self.postings))
        self.postings = []


job = fastmr.Job(
    occurrences,
    PostingLists,
    combiner=fastmr.Sum(),
    partitioner=by_word,
    input_format=FileNameInputFormat(),
)
