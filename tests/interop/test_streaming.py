"""`fastmr streaming` against the classes that Hadoop Streaming's jobs are made of."""

import random

from tests.interop.hadoop import java, local_runner
from tests.support import cli, parts

LIBRARY = "org.apache.hadoop.mapred.lib"


def on_both(tmp_path, lines, jobs):
    """For each job, (its settings, our options), the parts that Hadoop and fastmr wrote."""
    source = tmp_path / "in.txt"
    source.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    arguments = []
    for number, (settings, _) in enumerate(jobs):
        arguments += [tmp_path / f"hadoop-{number}", "\n".join(settings)]
    java("TextJob", *local_runner(tmp_path), source, *arguments)
    for number, (settings, options) in enumerate(jobs):
        output = tmp_path / f"ours-{number}"
        options = [*(f"-D{setting}" for setting in settings), *options]
        cli("streaming", *options, "-mapper", "cat", "-input", source, "-output", output)
        yield parts(tmp_path / f"hadoop-{number}"), parts(output)


def test_key_fields(tmp_path):
    chance = random.Random(0)
    numbers = ["0", "1", "2", "10", "-3", "-20", "2.5", "2.25", "-0.5", "007", "99999999999999"]
    fields = ["a", "ab", "é", "😀x", *numbers]
    keys = {
        ":".join([chance.choice(numbers), *chance.choices(fields, k=chance.randint(3, 4))])
        for _ in range(400)
    }
    partitioner = f"{LIBRARY}.KeyFieldBasedPartitioner"
    orders = ["", "-k2,2", "-k3", "-k2,3r", "-k1.1,1.1 -k4,4r", "-k2.2,3.1", "-k1,1n", "-k1,1nr"]
    jobs = [
        [
            "mapreduce.job.reduces=3",
            "mapreduce.map.output.key.field.separator=:",
            f"mapred.partitioner.class={partitioner}",
            f"mapreduce.job.output.key.comparator.class={LIBRARY}.KeyFieldBasedComparator",
            # The last -k1 settles ties, whose order Hadoop leaves open.
            f"mapreduce.partition.keycomparator.options={order} -k1",
            f"mapreduce.partition.keypartitioner.options={order and f'-k5,5 {order}'}",
        ]
        for order in orders
    ]
    jobs = [(settings, ["-partitioner", partitioner]) for settings in jobs]
    for hadoops, ours in on_both(tmp_path, [f"{key}\tvalue" for key in sorted(keys)], jobs):
        assert ours == hadoops


def test_aggregate(tmp_path):
    chance = random.Random(0)
    functions = ["LongValueSum", "LongValueMax", "LongValueMin", "StringValueMax"]
    functions += ["StringValueMin", "UniqValueCount", "ValueHistogram", "DoubleValueSum"]
    lines = [
        f"{chance.choice(functions)}:k{chance.randrange(20)}\t{chance.randint(-9, 9) * 10**scale}"
        for scale in chance.choices([0, 7], k=3000)
    ]
    settings = [
        "mapreduce.job.reduces=2",
        f"mapred.reducer.class={LIBRARY}.aggregate.ValueAggregatorReducer",
        f"mapred.combiner.class={LIBRARY}.aggregate.ValueAggregatorCombiner",
    ]
    [(hadoops, ours)] = on_both(tmp_path, lines, [(settings, ["-reducer", "aggregate"])])
    assert ours == hadoops
