"""A SequenceFile-to-SequenceFile sort, beside Hadoop's local runner."""

from bench.goals import Goal, peer
from fastmr.bench.workloads import files_in, sequence
from tests.interop.hadoop import classpath


def hadoop(inputs: list[str], output: str) -> float:
    classpath()  # fetched and compiled before the clock starts
    return peer("hadoop", "sort")(inputs, output)


def same_records(ours: str, theirs: str) -> bool:
    left, right = (sequence.records_in(files_in(folder)).tobytes() for folder in (ours, theirs))
    return left == right


GOALS = [Goal("sequence-sort", 5, sequence.WORKLOADS[0], {"Hadoop": hadoop}, same_records)]
