"""`--pdb`: a debugger in the user's frame when a job fails."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from fastmr.errors import JobError, is_own_file


@contextmanager
def debugging(enabled: bool) -> Iterator[None]:
    try:
        yield
    except JobError as error:
        if enabled:
            _post_mortem(error)
        raise


def _post_mortem(error: BaseException) -> None:
    """The user's exception lies under the one that reports it."""
    import pdb

    cause = error.__context__
    while cause is not None:
        first = cause.__traceback__
        while first and is_own_file(first.tb_frame.f_code.co_filename):
            first = first.tb_next
        if first:
            print(error, file=sys.stderr)
            pdb.post_mortem(first)
            return
        cause = cause.__context__
