"""Code in a worker behaves as it would in the user's own process."""

import asyncio
import dataclasses
import decimal
import locale
import logging
import sys
import time
import typing

import numpy as np
import pytest

import fastmr
from tests.support import cli, run

LETTERS = fastmr.Records([(number, "a") for number in range(8)])


@pytest.fixture
def script(write, tmp_path):
    """Runs a script beside a module `own`, and gives what it printed."""

    def script(module, code, folder="my-packages", **options):
        write(f"{folder}/own.py", module)
        start = "import fastmr, own\nLETTERS = fastmr.Records([(n, 'a') for n in range(8)])\n"
        finished = run(sys.executable, write(f"{folder}/main.py", start + code), **options)
        return (finished.stderr if options else finished.stdout).decode()

    return script


def test_numpy_takes_values_as_a_sequence():
    job = fastmr.Job(reducer=lambda key, values: (key, [np.sum(values), values[-1], values[:1]]))
    assert dict(job.run(fastmr.Records([(1, 1.0), (1, 3.0)]))) == {1: [4.0, 3.0, [1.0]]}


def test_what_a_module_loads_once_stays_loaded(script):
    module = """
import functools
NAMES, ROW = {}, [1]
ROWS = {"a": ROW}
@functools.cache
def load():
    NAMES["a"] = "Ada"
def mapper(key, letter):
    load()
    yield (NAMES.get(letter), ROWS[letter] is ROW), 1
"""
    code = """
with fastmr.Session():
    for _ in range(2):
        print(dict(fastmr.Job(own.mapper, fastmr.Sum()).run(LETTERS, split_size=100, workers=1)))
"""
    assert script(module, code) == "{('Ada', True): 8}\n" * 2


@pytest.mark.parametrize("folder", ["project", "site-packages"])
def test_all_that_the_driver_set_in_a_module_arrives(folder, script):
    module = """
import collections, dataclasses, threading, numpy, fastmr
@dataclasses.dataclass
class Settings:
    rate: int = 1
WEIGHTS, SETTINGS, STOP, LOCK = numpy.zeros(1), Settings(), collections.Counter(), threading.Lock()
norm, LATE, LOOP = (lambda text: text), 1, {}
LOOP["self"] = LOOP
class Mapper(fastmr.Mapper):
    rate = 1
    def map(self, key, letter):
        import own
        with LOCK:
            seen = WEIGHTS[0], SETTINGS.rate, STOP["x"], norm(letter), self.rate, own.LATE
        yield seen, len(LOOP)
"""
    code = """
own.WEIGHTS[0] = own.SETTINGS.rate = own.STOP["x"] = own.Mapper.rate = own.LATE = 5
own.norm = lambda text: text.upper()
print(dict(fastmr.Job(own.Mapper, fastmr.Sum()).run(LETTERS)))
"""
    assert script(module, code, folder) == "{(5.0, 5, 5, 'A', 5, 5): 8}\n"


def test_a_session_notices_a_reloaded_module(script):
    code = """
import importlib, pathlib, time
with fastmr.Session():
    print(set(dict(fastmr.Job(own.mapper).run(LETTERS))))
    time.sleep(0.02)
    pathlib.Path(own.__file__).write_text("def mapper(key, value): yield 'newer', 1")
    print(set(dict(fastmr.Job(importlib.reload(own).mapper).run(LETTERS))))
"""
    assert script("def mapper(key, value): yield 'old', 1", code) == "{'old'}\n{'newer'}\n"


def test_state_is_found_in_a_folder_with_any_name(script):
    module = "n = 0\ndef next_id():\n    global n\n    n += 1\n    return n"
    code = """
job = fastmr.Job(reducer=lambda key, values: (own.next_id(), 0))
print(len(dict(job.run(fastmr.Records(dict.fromkeys(range(500))), workers=2))))
"""
    assert script(module, code) == "500\n"


def test_a_module_that_runs_its_job_as_it_is_imported(script):
    module = """
import fastmr
def mapper(key, value):
    yield value, 1
print(dict(fastmr.Job(mapper, fastmr.Sum()).run(fastmr.Records({0: "a"}))))
"""
    assert script(module, "") == "{'a': 1}\n"
    # Here workers must import it, and would each run its job again.
    code = "fastmr.Job(own.mapper).run(LETTERS)"
    assert 'if __name__ == "__main__"' in script(module, code, status=1)


def test_a_scripts_own_kinds_of_code(script):
    code = """
import functools, pickle, sys
class Model:
    weight = 2
class Failure(fastmr.JobError):
    pass
@functools.singledispatch
def kind(value):
    return "other"
kind.register(str, lambda value: "text")
SAVED = pickle.dumps(Model())
class Mapper(fastmr.Mapper):
    @functools.cached_property
    def model(self):
        return pickle.loads(SAVED)
    def map(self, key, letter):
        yield (kind(letter), isinstance(self.model, Model), sys.argv[0][-7:]), self.model.weight
class Failing(fastmr.Mapper):
    def setup(self, context):
        raise Failure("its own words")
print(dict(fastmr.Job(Mapper, fastmr.Sum()).run(LETTERS)))
try:
    fastmr.Job(Failing).run(LETTERS)
except fastmr.JobError as error:
    print("its own words" in str(error))
"""
    assert script("", code) == "{('text', True, 'main.py'): 16}\nTrue\n"


def test_an_instances_own_references_follow_its_copy():
    class Collect(fastmr.Mapper):
        def __init__(self):
            self.seen, self.library = [], sys
            self.add, self.size = self.seen.append, lambda: len(self.seen)

        def map(self, key, value):
            self.add(value)

        def cleanup(self, context):
            yield "seen", self.size()

    for executor in ("local", "inline"):
        result = fastmr.Job(Collect(), fastmr.Sum()).run(LETTERS, split_size=300, executor=executor)
        assert dict(result) == {"seen": 8}


def test_a_method_with_mrjobs_name_is_not_taken_for_the_identity():
    class Words(fastmr.Mapper):
        def mapper(self, key, value):
            yield value, 1

    with pytest.raises(fastmr.UsageError, match=r"should name its mapper\(\) map\(\)"):
        fastmr.Job(Words)


def test_threads_that_inherit_a_session_do_not_share_its_workers():
    def count(name):
        return dict(fastmr.Job(lambda key, value: (name, 1), fastmr.Sum()).run(LETTERS))

    async def together():
        return await asyncio.gather(*(asyncio.to_thread(count, name) for name in "abc"))

    assert asyncio.run(together()) == [{name: 8} for name in "abc"]


def test_logging_and_the_decimal_context_carry_over(caplog):
    def mapper(key, value):
        logging.getLogger("own").info("saw %s", key)
        yield round(decimal.Decimal("0.125"), 2).as_tuple().digits, None

    with caplog.at_level(logging.INFO), decimal.localcontext(rounding=decimal.ROUND_HALF_UP):
        assert dict(fastmr.Job(mapper).run(fastmr.Records({7: 0}))) == {(1, 3): None}
    assert caplog.record_tuples == [("own", logging.INFO, "saw 7")]


MODELS = """
import pickle, sys, threading, fastmr
SCALE, LOCK, HUGE = None, threading.Lock(), bytes(2 << 20)
class Model:
    def __init__(self, prepare):
        self.prepare = prepare
    def __call__(self, text):
        return self.prepare(text) * SCALE
def shout(text):
    return text.upper()
def locked():
    return LOCK
def heavy():
    return HUGE
class Mapper(fastmr.Mapper):
    def setup(self, context):
        global SCALE
        SCALE = 2
        with open("model.pickle", "rb") as file:
            self.model = pickle.load(file)
    def map(self, offset, line):
        yield (self.model(line), SCALE), self.model
def reducer(key, models):
    yield key, type(models[0]).__name__
job = fastmr.Job(Mapper, reducer)
if __name__ == "__main__":
    with open("model.pickle", "wb") as file:
        pickle.dump(Model(shout), file)
    [(key, model)] = fastmr.Job(Mapper).run("in")
    print(key, type(model) is Model, dict(job.run("in")))
"""


def test_definitions_that_only_a_pickle_names(write, tmp_path):
    write("in", "a\n")
    printed = run(sys.executable, write("job.py", MODELS), cwd=tmp_path).stdout
    assert printed == b"('AA', 2) True {('AA', 2): 'Model'}\n"
    assert cli("run", "job.py", "in", "--resume", cwd=tmp_path).stdout == b'["AA", 2]\tModel\n'


def test_module_data_arrives_however_the_code_gets_at_it(script):
    module = """
import types
ENGLISH = {"the"}
STOP, LANGUAGES, SHORT, OPTIONS = ENGLISH, {"en": ENGLISH}, set(), types.SimpleNamespace(n=1)
ENCLOSED = BY_NAME = 1
def helper(short=SHORT, *, options=OPTIONS):
    return *STOP, *LANGUAGES["en"], *short, options.n
"""
    code = """
def main():
    import own
    own.STOP, own.ENCLOSED, own.BY_NAME, own.OPTIONS.n = {"der"}, 5, 5, 5
    own.SHORT.add("a")
    for read in (lambda: own.helper(), lambda: own.ENCLOSED, lambda: getattr(own, "BY_" + "NAME")):
        print(*dict(fastmr.Job(lambda key, value: (read(), 1)).run(LETTERS)))
main()
"""
    assert script(module, code) == "('der', 'the', 'a', 5)\n5\n5\n"


def test_members_set_on_an_imported_class_arrive(script):
    module = """
import fastmr
class Mapper(fastmr.Mapper):
    class Options:
        rate = 1
    def clean(self, text):
        return text
    def map(self, key, letter):
        yield self.clean(letter), self.Options.rate
"""
    code = """
own.Mapper.Options.rate, own.Mapper.clean = 5, lambda self, text: text.upper()
print(dict(fastmr.Job(own.Mapper).run(LETTERS)))
"""
    assert script(module, code) == "{'A': 5}\n"


def test_a_scripts_classes_and_functions_share_their_globals(script):
    code = """
RATE = 1
class Price:
    def total(self):
        return RATE
def mapper(key, price):
    global RATE
    RATE = 5
    yield key, price.total()
print(dict(fastmr.Job(mapper).run(fastmr.Records({0: Price()}))))
"""
    assert script("", code) == "{0: 5}\n"


def test_the_locale_and_time_zone_carry_over(monkeypatch):
    def seen():
        job = fastmr.Job(lambda key, value: (locale.setlocale(locale.LC_TIME), time.timezone))
        return dict(job.run(LETTERS))

    before = seen()
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "XYZ-3")
        name = locale.setlocale(locale.LC_TIME, "en_US" if sys.platform == "darwin" else "C.UTF-8")
        try:
            assert seen() == {name: -3 * 3600}
        finally:
            locale.setlocale(locale.LC_TIME, "C")
    assert seen() == before


def test_an_installed_function_sees_what_the_driver_set(script):
    module = "RATE = 1\ndef mapper(key, value, scale):\n    yield RATE * scale, 1"
    code = """
import functools
own.RATE = 5
print(dict(fastmr.Job(functools.partial(own.mapper, scale=2)).run(LETTERS)))
"""
    assert script(module, code, "site-packages") == "{10: 1}\n"


def test_a_traceback_shows_the_scripts_file_and_line(script):
    code = "def mapper(key, value):\n    yield 1 / key, 1\nfastmr.Job(mapper).run(LETTERS)"
    assert 'main.py", line 4, in mapper\n    yield 1 / key, 1' in script("", code, status=1)


def test_closures_go_on_sharing_their_variables():
    def ranking():
        rank = 0

        def advance():
            nonlocal rank
            rank += 1

        return lambda key, values: advance() or (key, rank)

    class Ranks(fastmr.Reducer):
        def __init__(self):
            self.rank = ranking()

        def reduce(self, key, values):
            return self.rank(key, values)

    for reducer in (ranking(), Ranks()):
        assert dict(fastmr.Job(reducer=reducer).run(LETTERS)) == {n: n + 1 for n in range(8)}


def test_a_class_that_travels_keeps_no_attribute_from_before():
    class Base(fastmr.Mapper):
        rate = 1

    class Mapper(Base):
        def map(self, key, value):
            yield self.rate, None

    for Mapper.rate in (5, 1):
        assert dict(fastmr.Job(Mapper).run(LETTERS, workers=1)) == {Mapper.rate: None}


STATEFUL = """
import functools, os, threading, fastmr
COUNT, SEEN, TABLE, LOCK = 0, [], {"a": 1}, threading.Lock()
def by_global():
    global COUNT
    COUNT += 1
    return COUNT
def by_list():
    SEEN.append(1)
    return len(SEEN)
def by_default(seen=[]):
    seen.append(1)
    return len(seen)
class Tally:
    count = 0
def by_class():
    Tally.count += 1
    return Tally.count
@functools.cache
def by_cache():
    return int(os.environ["ROUND"])
def reading():
    with LOCK:
        return TABLE["a"], os.getpid()
def made():
    return lambda: by_global() and COUNT
"""
ONCE = """
import os
def once(read):
    job = fastmr.Job(lambda key, value: (read(), None))
    return next(iter(job.run(fastmr.Records({0: 0}), workers=1)))[0]
"""


def test_a_session_forgets_what_tasks_left_in_a_module(script):
    code = """
with fastmr.Session():
    for read in (own.by_global, own.by_list, own.by_default, own.by_class, own.made()):
        print(once(read), once(read))
    for os.environ["ROUND"] in "12":
        print(once(own.by_cache))
"""
    assert script(STATEFUL, ONCE + code) == "1 1\n" * 5 + "1\n2\n"


def test_a_session_keeps_workers_that_only_read_and_follows_the_driver(script):
    code = """
with fastmr.Session():
    original, seen = own.reading, []
    for own.TABLE, own.reading in [
        ({"a": 1}, original), ({"a": 2}, lambda: (0, os.getpid())), ({"a": 3}, original)
    ]:
        seen.append(once(lambda: own.reading()))
print([number for number, _ in seen], len({pid for _, pid in seen}))
"""
    assert script(STATEFUL, ONCE + code) == "[1, 0, 3] 1\n"


def test_module_data_that_cannot_be_pickled_whole(script):
    module = """
import sqlite3, threading
class Settings:
    def __init__(self):
        self.rate, self.lock, self.me = 1, threading.Lock(), self
SETTINGS, OPTIONS, DATABASE, LAZY = Settings(), {"held": [threading.Lock(), 1]}, None, None
def rates():
    with SETTINGS.lock, OPTIONS["held"][0]:
        return SETTINGS.me.rate, OPTIONS["held"][1]
def lazy():
    global LAZY
    LAZY = LAZY or sqlite3.connect(":memory:")
    return LAZY.execute("select 7").fetchone()
def has_database():
    return bool(DATABASE)
"""
    code = """
own.SETTINGS.rate = own.OPTIONS["held"][1] = 5
own.DATABASE = own.sqlite3.connect(":memory:")
print(once(own.rates), own.lazy(), once(own.lazy))
try:
    once(own.has_database)
except fastmr.JobError as error:
    print("the driver set own.DATABASE to a Connection" in str(error))
"""
    assert script(module, ONCE + code) == "(5, 5) (7,) (7,)\nTrue\n"


def test_code_inside_a_librarys_object_sees_what_the_driver_set(script):
    module = "import collections\nRATE = 1\nSTEPS = collections.deque([lambda: RATE])"
    assert script(module, ONCE + "own.RATE = 5\nprint(once(lambda: own.STEPS[0]()))") == "5\n"


def test_an_instances_closures_share_the_scripts_globals(script):
    code = """
RATE = 1
class Mapper(fastmr.Mapper):
    def __init__(self):
        self.rate = lambda: self and RATE
    def map(self, key, letter):
        global RATE
        RATE = 5
        yield self.rate(), None
print(dict(fastmr.Job(Mapper()).run(LETTERS)))
"""
    assert script("", code) == "{5: None}\n"


def test_a_module_that_the_driver_swapped_arrives(script):
    module = "import math as backend\ndef root():\n    return str(backend.sqrt(4))"
    code = "import cmath\nown.backend = cmath\nprint(once(own.root))"
    assert script(module, ONCE + code) == "(2+0j)\n"


def test_a_worker_opens_for_itself_what_the_driver_has_opened(script):
    module = """
import sqlite3
class Store:
    def __init__(self):
        self.rate, self.connection, self.is_open = 1, None, False
    def ask(self):
        if not self.is_open:
            self.connection, self.is_open = sqlite3.connect(":memory:"), True
        return self.connection.execute("select ?", [self.rate]).fetchone()
STORE = Store()
"""
    code = "own.STORE.rate = 5\nprint(own.STORE.ask(), once(lambda: own.STORE.ask()))"
    assert script(module, ONCE + code) == "(5,) (5,)\n"


def test_values_of_a_class_with_slots_come_back():
    @dataclasses.dataclass(slots=True)
    class Point:
        x: int

    class Row(typing.NamedTuple):
        point: Point

    job = fastmr.Job(lambda key, value: (0, Row(Point(key))), lambda key, rows: (key, rows[-1]))
    assert dict(job.run(LETTERS)) == {0: Row(Point(7))}


@pytest.mark.skipif(sys.version_info < (3, 15), reason="needs `lazy import`")
def test_lazy_imports(script, write):
    write("my-packages/table.py", "SIZES = {'a': 7}")
    module = """
lazy import absent
lazy import table
lazy from table import SIZES
def size(value):
    return (SIZES[value], SIZES is table.SIZES) if value else absent.size
"""
    code = """
lazy import json
print(*fastmr.Job(lambda key, value: (json.dumps(own.size(value)), 1), fastmr.Sum()).run(LETTERS))
"""
    assert script(module, code) == "('[7, true]', 8)\n"
