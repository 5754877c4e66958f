import json
import zipfile

import pytest

from tests.support import cli, parts

HEAD = "from mrjob.job import MRJob\nfrom mrjob.step import *\n"
WORDS = """
    def mapper(self, _, line):
        for word in line.split():
            yield word, 1
    def reducer(self, word, counts):
        yield word, sum(counts)
"""


@pytest.fixture
def script(write):
    return lambda body, head="": write(
        "job.py", f"{HEAD}{head}\nclass J(MRJob):\n{body}\nJ.run()\n"
    )


def test_stdin_to_stdout_without_mrjob_installed(script, write):
    hidden = write("shadow/mrjob.py", "raise ImportError('the real one')")
    job = script(WORDS, f"import sys; sys.path.insert(0, {str(hidden.parent)!r})")
    done = cli("mrjob", job, stdin="b a é b\n".encode())
    assert done.stdout == b'"\\u00e9"\t1\n"a"\t1\n"b"\t2\n'


def test_output_folder(script, write, tmp_path):
    command = ["mrjob", script(WORDS), write("in.txt", "a b c\n"), "-o", tmp_path / "out"]
    assert cli(*command, "-D", "mapred.reduce.tasks=2").stdout == b""
    assert parts(tmp_path / "out") == {
        "part-00000": b'"a"\t1\n"c"\t1\n',
        "part-00001": b'"b"\t1\n',
    }
    assert b"exists" in cli(*command, status=1).stderr
    assert cli(*command, "--overwrite", "--cat-output").stdout == b'"a"\t1\n"b"\t1\n"c"\t1\n'


@pytest.mark.parametrize(
    "content, options",
    [
        (b"\xef\xbb\xbfa b\r\nb\r\n", []),
        (b"a b\rb", []),
        ("a b\nb\n".encode("utf-16"), ["--encoding", "utf-16"]),
    ],
)
def test_files_as_people_save_them(script, write, content, options):
    done = cli("mrjob", script(WORDS), write("in.txt", content), *options)
    assert done.stdout == b'"a"\t1\n"b"\t2\n'
    assert b"Latin-1" not in done.stderr


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_falling_back_to_latin_1_is_noted(script, write, encoding):
    done = cli("mrjob", script(WORDS), write("in.txt", "é\n".encode(encoding)))
    assert b"in.txt is not UTF-8" in done.stderr


def test_keys_order_by_their_encoding(script):
    job = script("""
    def mapper(self, _, line): yield int(line), None
    def reducer(self, key, _): yield key, None""")
    assert cli("mrjob", job, stdin=b"9\n10\n-1\n").stdout == b"-1\tnull\n10\tnull\n9\tnull\n"


@pytest.mark.parametrize(
    "rank",
    ["self.n = getattr(self, 'n', 0) + 1; yield word, self.n", "yield word, next(RANKS)"],
)
def test_a_reducer_with_state_sees_its_whole_part(script, write, rank):
    body = WORDS.replace("yield word, sum(counts)", rank)
    words = write("in.txt", "\n".join(f"w{number:05}" for number in range(30_000)))
    job = script(body, "import itertools; RANKS = itertools.count(1)")
    assert cli("mrjob", job, words, "--workers", 2).stdout.endswith(b'"w29999"\t30000\n')


def test_a_combiner_without_a_reducer_runs_once(script, write):
    job = script(WORDS.replace("def reducer", "def combiner"))
    done = cli("mrjob", job, write("in.txt", "a\n" * 100), "--split-size", 20)
    assert done.stdout == b'"a"\t100\n'


def test_a_value_protocol_makes_one_group(script):
    job = script(
        """
    INTERNAL_PROTOCOL = RawValueProtocol
    def mapper(self, _, line): yield None, line.replace(" ", "\\n")
    def reducer(self, key, lines): yield key, list(lines)""",
        "from mrjob.protocol import RawValueProtocol",
    )
    assert cli("mrjob", job, stdin=b"c a\nb\n").stdout == b'null\t["a", "b", "c"]\n'


def test_folders_archives_and_counters(script, write, tmp_path):
    write("tables/t.txt", "from the folder")
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as archive:
        archive.writestr("p.txt", "from the archive")
    job = script("""
    DIRS, ARCHIVES = ["tables"], ["pack.zip#pack"]
    def mapper(self, _, line):
        self.increment_counter("g", "c", 5)
        yield open("tables/t.txt").read(), open("pack/p.txt").read()""")
    done = cli("mrjob", "--report", tmp_path / "report.json", job, stdin=b"x\n")
    assert done.stdout == b'"from the folder"\t"from the archive"\n'
    assert json.loads((tmp_path / "report.json").read_text())["counters"]["g,c"] == 5


@pytest.mark.parametrize(
    "body, shown",
    [
        ("def mapper(self, _, line): yield 1 / int(line), 1", ["in.txt:2", "ZeroDiv", "job.py"]),
        ("def mapper(self, _, line): yield {line}, 1", ["in.txt:1", "not JSON serializable"]),
        ("def reducer(self, key, _): yield key + 1, 1", ["reducer failed on key None", "job.py"]),
        ("def reducer_init(self): 1 / 0", ["reducer_init failed", "ZeroDivisionError"]),
        ("1 / 0", ["job.py failed", "ZeroDivisionError"]),
        ("import mrjob.emr", ["does not supply mrjob.emr"]),
    ],
)
def test_failures_name_their_place(script, write, tmp_path, body, shown):
    job, numbers = script(f"    {body}"), write("in.txt", "1\n0\n")
    message = cli("mrjob", job, numbers, "-o", tmp_path / "out", status=1).stderr.decode()
    assert all(text in message for text in shown), message
    assert not (tmp_path / "out").exists()


def test_a_bad_record_can_be_skipped_whole(script):
    job = script("    def mapper(self, _, line): yield line, 1; yield 'inverse', 1 / int(line)")
    done = cli("mrjob", job, "--max-bad-records", 1, stdin=b"0\n2\n")
    assert done.stdout == b'"2"\t1\n"inverse"\t0.5\n'


@pytest.mark.parametrize(
    "body, options, name",
    [
        ("    def steps(self): return [SparkStep(print)]", [], "SparkStep"),
        ("    def steps(self): return [JarStep(jar='a.jar')]", [], "JarStep"),
        ("    def steps(self): return [MRStep(mapper_cmd='cat')]", [], "mapper_cmd"),
        ("    def mapper_raw(self, path, uri): pass", [], "mapper_raw"),
        (WORDS + "    HADOOP_INPUT_FORMAT = 'a.B'", [], "HADOOP_INPUT_FORMAT"),
        (WORDS, ["-r", "emr"], "runner emr"),
        (WORDS, ["--mapper"], "--mapper"),
        (WORDS, ["--instance-type"], "--instance-type"),
    ],
)
def test_refusals(script, body, options, name):
    assert name in cli("mrjob", script(body), *options, status=2).stderr.decode()


def test_globals_are_shared_only_by_the_inline_runner(script):
    job = script(
        """
    def mapper(self, _, line): SEEN.append(line); yield "lines", None
    def reducer(self, key, _): yield key, len(SEEN)""",
        "SEEN, WORDS = [], {'a', 'b', 'c'}",
    )
    apart = cli("mrjob", "-q", job, stdin=b"a\nb\n")
    assert apart.stdout == b'"lines"\t0\n'
    assert b"changed SEEN" in apart.stderr and b"WORDS" not in apart.stderr
    assert cli("mrjob", "-q", job, "-r", "local", stdin=b"a\nb\n").stderr == b""
    assert cli("mrjob", job, "-r", "inline", stdin=b"a\nb\n").stdout == b'"lines"\t2\n'


def test_warm_workers_do_not_keep_an_earlier_jobs_modules(write, tmp_path):
    write("table.py", "VALUE = open('value.txt').read()")
    mapper = "def mapper(self, _, line): import table; yield line, table.VALUE"
    write("look.py", f"{HEAD}class Look(MRJob):\n    {mapper}")
    write("in.txt", "x\n")
    driver = write(
        "driver.py",
        "from look import Look\n"
        "for value in 'ab':\n"
        "    with open('value.txt', 'w') as file: file.write(value)\n"
        "    Look(['in.txt']).run_job()\n",
    )
    done = cli("mrjob", "--workers", 1, driver, cwd=tmp_path)
    assert done.stdout == b'"x"\t"a"\n"x"\t"b"\n'


def test_a_job_may_pick_its_protocols(script):
    job = script(
        """
    def pick_protocols(self, step, role):
        reader = RawValueProtocol() if role == "mapper" else RawProtocol()
        return reader.read, JSONProtocol().write
    def mapper(self, _, line): yield line, (1, 2)
    def reducer(self, key, values): yield key, list(values)""",
        "from mrjob.protocol import *",
    )
    assert cli("mrjob", job, stdin=b"a\n").stdout == b'"\\"a\\""\t["[1, 2]"]\n'
