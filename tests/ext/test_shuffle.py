import random

import pytest

import fastmr
from fastmr._ext.shuffle.runs import RunReader, RunWriter
from fastmr._ext.task.context import Context

SHAPES = {
    "random": lambda rng: rng.randbytes(rng.randrange(20)),
    "few": lambda rng: rng.choice([b"", b"a", b"a\0", b"a" * 7, b"a" * 8, b"a" * 7 + b"\0"]),
    "shared prefix": lambda rng: b"x" * 300 + rng.randbytes(rng.randrange(3)),
    "ever longer": lambda rng: b"a" * rng.randrange(2000),
    "zeros": lambda rng: bytes(rng.choices([0, 0, 1], k=rng.randrange(30))),
}


@pytest.mark.parametrize("memory", ["100K", None])
@pytest.mark.parametrize("shape", SHAPES)
def test_sorting_is_stable_and_tables_agree(shape, memory):
    rng = random.Random(shape)
    pairs = [(SHAPES[shape](rng), number) for number in range(10_000)]
    records = fastmr.Records(pairs)
    assert list(fastmr.Job().run(records, memory=memory)) == sorted(pairs)
    last = sorted(dict(pairs).items())
    assert list(fastmr.Job(reducer=fastmr.Max()).run(records, memory=memory)) == last


def test_a_record_may_be_larger_than_the_budget():
    pairs = [("b" * 300_000, "x" * 500_000), ("a", "y"), ("c" * 200_000, "z")]
    for job in (fastmr.Job(), fastmr.Job(reducer=fastmr.Max())):
        assert list(job.run(fastmr.Records(pairs), memory="64K")) == sorted(pairs)


def test_any_flipped_bit_in_a_run_is_noticed_or_harmless(tmp_path):
    path, pairs = tmp_path / "run", [(f"key{number:03}", number) for number in range(40)]
    with open(path, "wb") as stream:
        writer = RunWriter(stream, 20_000)
        context = Context(writer, {}, {}, 0, "")
        for pair in pairs:
            context.write(*pair)
        context.close()
        writer.close()
    whole = path.read_bytes()
    assert list(RunReader(str(path))) == pairs
    harmless = 0
    for bit in range(8 * len(whole)):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        try:
            assert list(RunReader(str(path))) == pairs
            harmless += 1
        except fastmr.JobError as error:
            assert "damaged" in str(error)
    assert harmless < 8 * 40  # the padding
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(fastmr.JobError, match="damaged"):
            list(RunReader(str(path)))
