"""Sorting SequenceFiles of 10-byte keys and 90-byte values."""

import struct
from typing import Any

import numpy as np

from fastmr.bench.columns import Random
from fastmr.bench.scripts import sequence_sort
from fastmr.bench.workloads import Workload, files_in

_CLASS = b"\x22org.apache.hadoop.io.BytesWritable"
_HEADER = b"SEQ\6" + 2 * _CLASS + bytes(6)  # not compressed, no metadata; the sync bytes follow
_RECORD = np.dtype([("sizes", "V12"), ("key", "S10"), ("size", "V4"), ("value", "V90")])
_FILES, _RECORDS_PER_MARK = 4, 900


def generate(folder: str, scale: float, random: Random) -> None:
    for number in range(_FILES):
        sync, left = random.bytes(16), int(10_000_000 * scale) // _FILES + 1
        with open(f"{folder}/part-{number:05}", "wb") as file:
            file.write(_HEADER + sync)
            while (count := min(left, _RECORDS_PER_MARK)) > 0:
                records = np.frombuffer(bytearray(random.bytes(count * _RECORD.itemsize)), _RECORD)
                records["sizes"] = struct.pack(">3i", 108, 14, 10)
                records["size"] = struct.pack(">i", 90)
                file.write(b"\xff" * 4 + sync + records.tobytes())
                left -= count


def records_in(paths: list[str]) -> np.ndarray[Any, Any]:
    """All records have one size, so without the header and the marks a file is an array."""
    bodies = []
    for path in paths:
        with open(path, "rb") as file:
            header, sync = file.read(len(_HEADER)), file.read(16)
            assert header == _HEADER
            bodies.append(file.read().replace(b"\xff" * 4 + sync, b""))
    return np.frombuffer(b"".join(bodies), _RECORD)


def check(inputs: list[str], output: str) -> bool:
    records = records_in(inputs)
    ordered: bytes = records[np.argsort(records["key"], kind="stable")].tobytes()
    return records_in(files_in(output)).tobytes() == ordered


WORKLOADS = [
    Workload(
        "sequence-sort",
        "sort 10M records of 100 bytes, from SequenceFiles to a SequenceFile",
        1_160_000_000,
        generate,
        lambda inputs: ["run", sequence_sort.__file__, *inputs],
        check,
    )
]
