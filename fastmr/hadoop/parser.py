"""An argument parser that is quick to make, for the commands and for mrjob's tasks."""

import argparse
import sys


class _Unthemed(argparse.HelpFormatter):
    def _set_color(self, color: bool) -> None:
        pass


class QuickParser(argparse.ArgumentParser):
    """Python 3.14 checks options with a formatter whose colours take a fifth of a small job."""

    if sys.version_info < (3, 15):

        def _get_validation_formatter(self) -> argparse.HelpFormatter:
            return _Unthemed(self.prog, width=80)
