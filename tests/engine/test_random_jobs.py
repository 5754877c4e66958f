"""Random jobs against a plain-Python MapReduce."""

import math
import tempfile
from pathlib import Path

from hypothesis import given, settings, strategies as st

import fastmr
from tests.support import parts


def map_reduce(lines, mapper, reducer, part_of, sort_values, descending):
    groups = {}
    for line in lines:
        for key, value in mapper(0, line):
            groups.setdefault((part_of(key, value), key), []).append(value)
    order = sorted(groups, key=lambda place: place[1], reverse=descending)
    for part, key in sorted(order, key=lambda place: place[0]):
        values = groups[part, key]
        if sort_values:
            values.sort(reverse=sort_values == "descending")
        yield from reducer(key, values)


def folding(function):
    return lambda key, values: [(key, function(list(values)))]


KEYS = [
    lambda word: word,
    lambda word: word.encode(),
    lambda word: len(word) - 2,
    lambda word: (word[:1], len(word) / 2),
    lambda word: "shared prefix " * 3 + word,
]
# (what the job is given, the same in plain Python, combiners that leave the result alone)
REDUCERS = [
    (None, lambda key, values: [(key, value) for value in values], []),
    (folding(list), folding(list), [lambda key, values: [(key, value) for value in values]]),
    (folding(max), folding(max), [folding(max), fastmr.Max(), fastmr.TopK(2)]),
    (fastmr.Sum(), folding(math.fsum), [fastmr.Sum()]),
    (fastmr.Count(), folding(len), []),
    (fastmr.Min(), folding(min), [folding(min), fastmr.Min()]),
    (fastmr.Mean(), folding(lambda values: math.fsum(values) / len(values)), []),
    (fastmr.TopK(3), folding(lambda values: sorted(values, reverse=True)[:3]), [fastmr.TopK(4)]),
]
PARTITIONERS = [None, lambda key, value, reducers: int(value) % reducers, "total"]

words = st.text("ab\0\x01é猫", min_size=1, max_size=9)
texts = st.lists(st.lists(words, max_size=12).map(" ".join), max_size=40)
run_options = st.fixed_dictionaries(
    {
        "workers": st.integers(1, 3),
        "memory": st.sampled_from(["64K", "32M", None]),
        "split_size": st.sampled_from([None, 23, 300]),
    }
)


@settings(max_examples=200)
@given(st.data(), texts, st.sampled_from([1, 2, 3, 300]), run_options, run_options)
def test_jobs_equal_plain_python_however_they_run(data, lines, reducers, options, other_options):
    make_key = data.draw(st.sampled_from(KEYS))
    reducer, plain_reducer, combiners = data.draw(st.sampled_from(REDUCERS))
    partitioner = data.draw(st.sampled_from(PARTITIONERS))
    sort_values = data.draw(st.sampled_from([False, True, "descending"]))
    descending = data.draw(st.booleans())
    copies = data.draw(st.sampled_from([1, 30]))

    def mapper(offset, line):
        for place, word in enumerate(line.split(" ") * copies):
            yield make_key(word), (place * 7 + len(line)) % 11 / 3

    def part_of(key, value):
        if partitioner is None:
            return fastmr.hash_partition(key, reducers)
        return 0 if partitioner == "total" else partitioner(key, value, reducers)

    job = fastmr.Job(
        mapper,
        reducer,
        combiner=data.draw(st.sampled_from([None, *combiners])),
        partitioner=fastmr.TotalOrderPartitioner() if partitioner == "total" else partitioner,
        reducers=reducers,
        sort_values=sort_values,
        descending=descending,
    )
    expected = list(map_reduce(lines, mapper, plain_reducer, part_of, sort_values, descending))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "in.txt")
        path.write_text("".join(line + "\n" for line in lines))
        result = job.run(path, **options)
        assert repr(list(result)) == repr(expected)
        assert result.counters["MAP_INPUT_RECORDS"] == len(lines)
        if reducers < 300:
            job.run(path, f"{folder}/a", **options)
            job.run(path, f"{folder}/b", **other_options)
            first, second = parts(f"{folder}/a"), parts(f"{folder}/b")
            assert len(first) == reducers
            assert b"".join(first.values()) == b"".join(second.values())
            assert partitioner == "total" or first == second
