"""That `make test-sanitized` sees what it should. Other builds skip this."""

import ctypes
from types import SimpleNamespace

import pytest

import fastmr
from fastmr._ext.base.mapping import Mapping
from fastmr._ext.shuffle.runs import RunWriter
from fastmr._ext.task.context import Context

PADDING = 128

pytestmark = pytest.mark.skipif(
    not hasattr(ctypes.CDLL(None), "__asan_init"), reason="needs AddressSanitizer"
)


def reach(buffer):
    """How many bytes may be touched, from the start of a buffer."""
    start = ctypes.c_char.from_buffer(buffer)
    is_poisoned = ctypes.CDLL(None)["__asan_address_is_poisoned"]
    return next(at for at in range(9000) if is_poisoned(ctypes.byref(start, at)))


def test_a_mapping_ends_at_its_last_byte_in_a_worker_too(write):
    path = str(write("file", bytes(5000)))

    def mapper(key, size):
        return size, reach(Mapping(path, 0, size, True))

    sizes = [1, 1001, 4096]
    found = fastmr.Job(mapper).run(fastmr.Records(list(enumerate(sizes))))
    assert list(found) == [(size, size) for size in sizes]


def test_a_buffer_ends_with_the_padding_after_what_was_asked_for():
    spare = []
    stream = SimpleNamespace(write=lambda data: spare.append(reach(data) - len(data)))
    writer = RunWriter(stream)
    context = Context(writer, {}, {}, 0, "")
    context.write("key", bytes(1000))
    context.close()
    writer.close()  # its last bytes double the buffer
    assert spare == [PADDING]
