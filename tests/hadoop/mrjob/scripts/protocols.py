"""Takes its protocols, and whether values are sorted, from the command line."""

from mrjob import protocol
from mrjob.job import MRJob
from mrjob.step import MRStep


class CommaProtocol:
    def read(self, line):
        return line.decode().split(",", 1)

    def write(self, key, value):
        return f"{key},{value}".encode()


class Protocols(MRJob):
    def configure_args(self):
        super().configure_args()
        for name in ("read", "inside", "write"):
            self.add_passthru_arg(f"--{name}")
        self.add_passthru_arg("--sorted", action="store_true")

    def named(self, name):
        return CommaProtocol() if name == "Comma" else getattr(protocol, f"{name}Protocol")()

    def input_protocol(self):
        return self.named(self.options.read)

    def internal_protocol(self):
        return self.named(self.options.inside)

    def output_protocol(self):
        return self.named(self.options.write)

    def sort_values(self):
        return self.options.sorted

    def steps(self):
        return [MRStep(mapper=self.pieces, reducer=self.gather), MRStep(mapper=self.describe)]

    def pieces(self, key, value):
        for word in repr((key, value)).split():
            yield str(len(word) % 3), word

    def gather(self, key, values):
        if self.options.inside in ("Comma", "JSONValue"):  # mrjob cuts such groups where it likes
            yield from ((key, value) for value in values)
        else:
            yield key, " ".join(values if self.options.sorted else sorted(values))

    def describe(self, key, value):
        yield repr(key), repr(value)


if __name__ == "__main__":
    Protocols.run()
