from functools import partial
from pathlib import Path

from bench.goals import Goal, peer, read_output
from fastmr.bench.workloads import Workload, words

SCRIPTS = Path(__file__).parent.parent / "scripts"
MRJOB_SCRIPT = str(SCRIPTS / "mrjob_words.py")
RUNNERS = ("local", "inline")
MAPPER, REDUCER = (f"awk -f '{SCRIPTS}/words_{side}.awk'" for side in ("map", "reduce"))


def word_count(name, size, arguments):
    """These are not among `fastmr bench`'s workloads, and only a peer checks their output."""
    return Workload(name, name, size, partial(words.generate, size), arguments, None)


def streaming(*options):
    commands = ["-mapper", MAPPER, "-reducer", REDUCER, *options]
    return word_count(
        "streaming-words", 100_000_000, lambda inputs: ["streaming", *commands, "-input", *inputs]
    )


def same_lines(ours, theirs):
    return sorted(read_output(ours).splitlines()) == read_output(theirs).splitlines()


PIPELINE = {"pipeline": peer("adapters", "pipeline", MAPPER, REDUCER)}


def mrjob(name, size):
    workload = word_count(name, size, lambda inputs: ["mrjob", MRJOB_SCRIPT, *inputs])
    runners = {f"mrjob {way}": peer("adapters", "mrjob", MRJOB_SCRIPT, way) for way in RUNNERS}
    return Goal(name, 20, workload, runners)


GOALS = [
    mrjob("mrjob-words", 5_000_000),
    mrjob("mrjob-words-15M", 15_000_000),
    Goal("streaming-words", 2, streaming(), PIPELINE),
    Goal("streaming-words-2-parts", 2, streaming("-numReduceTasks", "2"), PIPELINE, same_lines),
]
