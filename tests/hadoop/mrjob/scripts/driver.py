"""Runs a job three times over, each time on the last one's output."""

import io
import sys

from words import Words

*options, folder = sys.argv[1:]
source = []
for number in range(3):
    job = Words([*options, *source, *["-o", f"{folder}/{number}"] * (number < 2)])
    job.sandbox(stdin=io.BytesIO(b"to be or\n\nnot to be"))
    with job.make_runner() as runner:
        runner.run()
        print(sorted(job.parse_output(runner.cat_output()), key=repr))
        print(sorted((group, sorted(each.items())) for group, each in runner.counters()[0].items()))
        source = [runner.get_output_dir()]
