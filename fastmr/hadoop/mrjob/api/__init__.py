"""The `mrjob` package, as a script under `fastmr mrjob` sees it."""

__version__ = "0.7.4"  # of the mrjob whose behaviour this follows
