"""python -m bench.peers MODULE NAME [SETTING...] -- INPUT... OUTPUT"""

import os
import sys


class SlowImports:
    """Only Ray Data needs one of these, yet several peers load them if they are installed."""

    @staticmethod
    def find_spec(name, *_):
        if name in ("pandas", "numba"):
            raise ModuleNotFoundError(name, name=name)


def sync(path):
    """As fastmr does with its own output."""
    for name in os.listdir(path) if os.path.isdir(path) else ():
        sync(os.path.join(path, name))
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


if __name__ == "__main__":
    divide = sys.argv.index("--")
    (module, name, *settings), (*inputs, output) = sys.argv[1:divide], sys.argv[divide + 1 :]
    if module != "ray_data":
        sys.meta_path.insert(0, SlowImports)
    getattr(__import__(f"bench.peers.{module}", fromlist=[name]), name)(inputs, output, *settings)
    sync(output)
