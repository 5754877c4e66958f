#!/usr/bin/env python3
"""Word count for Streaming: `streaming_words.py map` and `streaming_words.py reduce`."""

import sys
from itertools import groupby

if sys.argv[1] == "map":
    for line in sys.stdin:
        for word in line.lower().split():
            print(word, 1, sep="\t")
else:
    pairs = (line.split("\t") for line in sys.stdin)
    for word, group in groupby(pairs, key=lambda pair: pair[0]):
        print(word, sum(int(count) for _, count in group), sep="\t")
