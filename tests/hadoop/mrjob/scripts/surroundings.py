"""Reports the files, options and settings that its tasks see."""

import os

from mrjob.compat import jobconf_from_env
from mrjob.job import MRJob
from mrjob.step import MRStep


class Surroundings(MRJob):
    FILES = ["words.py#beside.py"]
    JOBCONF = {"my.flag": True, "my.size": 1, "my.step": "job", "my.none": None}

    def configure_args(self):
        super().configure_args()
        self.add_file_arg("--stop")
        self.add_file_arg("--extra", action="append")
        self.add_passthru_arg("--workers", default="its own")

    def load_args(self, args):
        super().load_args(args)
        if self.is_task():
            self.texts = list(map(first_line, [self.options.stop, *self.options.extra]))

    def steps(self):
        return [MRStep(mapper=self.look, reducer=self.distinct, jobconf={"my.step": "step"})]

    def look(self, _, line):
        yield "input", os.path.basename(jobconf_from_env("map.input.file"))
        yield "variable", os.path.basename(os.environ["mapreduce_map_input_file"])  # noqa: SIM112
        yield "files", repr([*self.texts, first_line("beside.py"), self.options.stop])
        yield "options", repr([self.options.workers, os.environ["COLOUR"]])
        for name in ("my.flag", "my.size", "my.step", "my.none", "mapred.task.is.map"):
            yield name, jobconf_from_env(name, "unset")

    def distinct(self, key, values):
        yield key, [jobconf_from_env("mapreduce.task.ismap"), *sorted(set(values))]


def first_line(path):
    with open(path) as file:
        return file.readline()


if __name__ == "__main__":
    Surroundings.run()
