"""Arrow tables as a job's input and result, and what the formats of columns share."""

from fastmr.formats.arrow.building import to_table
from fastmr.formats.arrow.reading import arrow_source

__all__ = ["arrow_source", "to_table"]
