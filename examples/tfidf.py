"""TF-IDF in three steps, with a file as a document: python tfidf.py FILE..."""

import math
import re
import sys

import fastmr


def occurrences(offset, line, context):
    for word in re.findall(r"\w+", line.lower()):
        yield (context.path, word), 1


def by_document(key, count):
    document, word = key
    yield document, (word, count)


def term_frequencies(document, counts):
    length = sum(count for _, count in counts)
    for word, count in counts:  # values may be read twice
        yield word, (document, count / length)


def weights(word, frequencies, context):
    rarity = math.log(context.conf["documents"] / len(frequencies))
    for document, frequency in frequencies:
        yield (word, document), frequency * rarity


def tfidf(documents):
    job = (
        fastmr.Job(occurrences, fastmr.Sum())
        .then(fastmr.Job(by_document, term_frequencies))
        .then(fastmr.Job(reducer=weights, conf={"documents": len(documents)}))
    )
    return job.run(documents)


if __name__ == "__main__":
    for (word, document), weight in tfidf(sys.argv[1:]):
        print(word, document, f"{weight:.4f}", sep="\t")
