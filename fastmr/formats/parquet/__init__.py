"""Parquet, by way of pyarrow."""

from fastmr.formats.parquet.reading import ParquetInputFormat
from fastmr.formats.parquet.writing import ParquetOutputFormat

__all__ = ["ParquetInputFormat", "ParquetOutputFormat"]
