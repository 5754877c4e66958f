"""What a user's own Cython needs to build against fastmr."""

import os

import fastmr._ext


def get_include() -> str:
    """The folder of the C headers that fastmr's `.pxd` files name, for `include_dirs`."""
    return os.path.dirname(fastmr._ext.__file__)
