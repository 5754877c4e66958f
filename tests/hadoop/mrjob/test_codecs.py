"""The compiled JSON codecs against the standard library."""

import io
import json

from hypothesis import given, strategies as st

import fastmr
from fastmr._ext.adapters.codecs import JsonCodec, TypedJsonCodec
from fastmr._ext.adapters.methods import MethodMapper
from fastmr._ext.task.writers import ObjectWriter
from fastmr._ext.text.writer import TextWriter

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
ITEMS = st.recursive(
    SCALARS | st.text(st.characters(codec="ascii")),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(SCALARS, inner),
    max_leaves=6,
)


def send(codec, sink, pair):
    context = fastmr.Context(sink, fastmr.Conf(), {}, 0, "")
    codec.put_all(context, [pair])
    context.close()
    return context


@given(ITEMS, ITEMS)
def test_lines_are_those_of_json_dumps(key, value):
    writer = TextWriter(stream := io.BytesIO(), b"\t")
    send(JsonCodec(None, None, True), writer, (key, value))
    writer.close()
    assert stream.getvalue().decode() == f"{json.dumps(key)}\t{json.dumps(value)}\n"


class Kept(list):
    def write(self, *pair):
        self.append(pair)


@given(st.sampled_from([JsonCodec, TypedJsonCodec]), ITEMS, ITEMS)
def test_records_read_back_as_json_would(kind, key, value):
    codec, records, seen = kind(None, None, True), Kept(), Kept()
    context = send(codec, ObjectWriter(records), (key, value))
    MethodMapper(seen.write, codec, codec).map_record(*records[0], context)
    assert repr(list(seen[0])) == repr(json.loads(json.dumps([key, value])))
