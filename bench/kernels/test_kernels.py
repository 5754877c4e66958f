"""Each kernel on 200,000 items. $FASTMR_CPU_LEVEL chooses the vector width."""

import numpy as np
import pytest

from fastmr._ext.serial.keys import dump_key
from fastmr._ext.shuffle.merge import merge_runs
from fastmr._ext.shuffle.runs import RunWriter
from fastmr._ext.task.context import Context
from fastmr.bench.columns import vocabulary, zipf_ranks

COUNT = 200_000
random = np.random.default_rng(0)
DISTINCT = random.permutation(vocabulary(random, COUNT))
WORDS = {
    "zipf": DISTINCT[zipf_ranks(random, COUNT, COUNT)].tolist(),
    "distinct": DISTINCT.tolist(),
    "shared-prefix": [b"a/long/path/that/every/key/shares/" + word for word in DISTINCT],
}
NUMBERS = {
    "int": random.integers(0, 10**9, COUNT),
    "short-float": random.normal(0, 100, COUNT).round(3),
    "17-digit-float": random.normal(0, 100, COUNT),
}
OBJECTS = {
    "str": [word.decode() for word in WORDS["zipf"]],
    "int": NUMBERS["int"].tolist(),
    "float": NUMBERS["short-float"].tolist(),
}
OBJECTS["tuple"] = list(zip(OBJECTS["str"], OBJECTS["int"], strict=True))
PROSE = b"\n".join(b" ".join(WORDS["zipf"][at : at + 10]) for at in range(0, COUNT, 10))


def timed(group):
    return pytest.mark.benchmark(group=group, max_time=0.2, min_rounds=5)


@timed("scanning")
def test_find_words(benchmark, loops):
    assert benchmark(loops.Text(PROSE).find_words) == COUNT


@timed("scanning")
def test_walk_lines(benchmark, loops):
    assert benchmark(loops.Text(PROSE).walk_lines) == COUNT // 10


@timed("scanning")
def test_validate_utf8(benchmark, loops):
    assert benchmark(loops.Text(PROSE.replace(b"e", "語".encode())).is_utf8)


@timed("encoding")
@pytest.mark.parametrize("kind", OBJECTS)
def test_encode_keys(benchmark, loops, kind):
    size = sum(len(part) for key in OBJECTS[kind] for part in dump_key(key))
    assert benchmark(loops.encode_keys, OBJECTS[kind]).size == size


@timed("encoding")
@pytest.mark.parametrize("kind", OBJECTS)
def test_encode_values(benchmark, loops, kind):
    assert loops.decode_values(benchmark(loops.encode_values, OBJECTS[kind])) == OBJECTS[kind]


@timed("encoding")
@pytest.mark.parametrize("kind", OBJECTS)
def test_decode_values(benchmark, loops, kind):
    assert benchmark(loops.decode_values, loops.encode_values(OBJECTS[kind])) == OBJECTS[kind]


@timed("table")
@pytest.mark.parametrize("kind", WORDS)
def test_table(benchmark, loops, kind):
    assert benchmark(loops.Text(b" ".join(WORDS[kind])).count_distinct) == len(set(WORDS[kind]))


@timed("sorter")
@pytest.mark.parametrize("kind", WORDS)
def test_sort(benchmark, loops, kind):
    median = sorted(WORDS[kind])[COUNT // 2]
    assert benchmark(loops.Text(b" ".join(WORDS[kind])).sort_to_median) == median


@timed("merge")
@pytest.mark.parametrize("runs", [2, 8, 64])
def test_merge(benchmark, loops, tmp_path, runs):
    paths = [str(tmp_path / str(number)) for number in range(runs)]
    for number, path in enumerate(paths):
        with open(path, "wb") as stream:
            writer = RunWriter(stream)
            context = Context(writer, {}, {}, 0, "")
            for word in sorted(WORDS["distinct"][number::runs]):
                context.write(word, 1)
            context.close()
            writer.close()

    def merge():
        merge_runs(paths, sink := loops.Counting())
        return sink.records

    assert benchmark(merge) == COUNT


@timed("numbers")
@pytest.mark.parametrize("kind", NUMBERS)
def test_parse(benchmark, loops, kind):
    text = loops.Text(" ".join(map(repr, NUMBERS[kind].tolist())).encode())
    assert benchmark(text.parse_and_add) == NUMBERS[kind].cumsum()[-1]


@timed("numbers")
@pytest.mark.parametrize("kind", NUMBERS)
def test_print(benchmark, loops, kind):
    size = sum(map(len, map(repr, NUMBERS[kind].tolist())))
    assert benchmark(loops.print_numbers, NUMBERS[kind].tobytes(), kind != "int") == size
