"""Remote storage without a server to install: fsspec's `local://`, and HTTP on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import fastmr
from fastmr.engine.output import claims
from fastmr.errors import OutputExistsError
from fastmr.formats.storage import locate
from fastmr.formats.storage.copying import copy_tree
from fastmr.formats.storage.objects import FsspecStore
from tests.formats.remote_cases import COUNT, CopiedCommitCases, RemoteCases, get, names, put
from tests.support import cli


@pytest.fixture
def remote(tmp_path):
    return f"local://{tmp_path}/store"


class TestFsspec(RemoteCases, CopiedCommitCases):
    pass


@pytest.mark.parametrize(
    ("default", "text", "expected"),
    [
        ("", "a/b", "a/b"),
        ("file:///", "./a://b", "./a://b"),
        ("hdfs://nn:9000/", "/a//b/../c/", "hdfs://nn:9000/a/c"),
        ("nn:9000", "a", "hdfs://nn:9000/user/ann/a"),
        ("hdfs://nn", "hdfs:///a", "hdfs://nn/a"),
        ("hdfs://nn", "file:/a", "/a"),
        ("hdfs://nn", "file:///a", "/a"),
        ("hdfs://nn", "s3a://key:se/cr+et@bucket/a@b", "s3a://bucket/a@b"),
        ("s3://key:secret@bucket", "/a", "s3://bucket/a"),
        ("", "abfs://container@account/a", "abfs://container@account/a"),
        ("", "https://token@host:8443/a?signature=x", "https://host:8443/a"),
    ],
)
def test_where_a_path_lies(default, text, expected, monkeypatch):
    monkeypatch.setenv("HADOOP_USER_NAME", "ann")
    assert locate(text, {"fs.defaultFS": default}) == expected


def watch(monkeypatch, method, hook):
    """Call `hook(last argument)` before each use of a store's method in this process."""
    original = getattr(FsspecStore, method)

    def watched(store, *arguments):
        hook(arguments[-1])
        return original(store, *arguments)

    monkeypatch.setattr(FsspecStore, method, watched)


def count(text, out, reducers=2):
    return COUNT.replace(reducers=reducers).run(fastmr.Records([(0, text)]), out, overwrite=True)


def test_two_jobs_never_commit_at_once(remote, monkeypatch):
    refusals = []

    def intrude(file):
        if file.name == "_SUCCESS" and not refusals:
            with pytest.raises(OutputExistsError, match="another job is committing") as refusal:
                count("z", remote)
            refusals.append(refusal)

    monkeypatch.setattr(claims, "RENEW_SECONDS", 0.01)
    watch(monkeypatch, "upload", intrude)
    count("a", remote, reducers=1)
    assert refusals and get(f"{remote}/part-r-00000") == b"a\t1\n"


def test_a_job_that_lost_its_claim_changes_nothing_more(remote, monkeypatch):
    def stall(file):
        if file.name == "cleared":
            monkeypatch.setattr(claims, "HOLD_SECONDS", 0)

    watch(monkeypatch, "upload", stall)
    with pytest.raises(fastmr.JobError, match="out of reach"):
        count("a", remote)
    assert all(name.startswith(".fastmr-") for name in names(remote))


def test_an_objects_name_cannot_lead_a_copy_outside(remote, tmp_path, monkeypatch):
    put(f"{remote}/in/a", b"")
    source = locate(f"{remote}/in", {}).stat()
    monkeypatch.setattr(FsspecStore, "children", lambda store, *_: [(source / "../in/a").stat()])
    with pytest.raises(fastmr.JobError, match="would land outside"):
        copy_tree(source, locate(tmp_path / "copy", {}))


def test_the_note_on_an_empty_input_has_no_password(monkeypatch):
    monkeypatch.setattr("fastmr.inputs.list_files", lambda location: [])
    [note] = COUNT.run("s3://key:hush@bucket/in").notes
    assert note.startswith("s3://bucket/in has no files")


def test_a_killed_job_does_not_block_the_next(remote):
    put(f"{remote}/.fastmr-output-0123456789abcdef/started", b"")
    with pytest.raises(fastmr.JobError, match="was cut short"):
        COUNT.run(remote)
    assert dict(COUNT.run(fastmr.Records([(0, "a")]), remote)) == {"a": "1"}


TEXT = b"one two\n" * 400_000


@pytest.fixture
def web(monkeypatch):
    """A server of TEXT. It logs ranges in `asked`, and answers the first with `faults`."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self, size=None):
            self.send_response(200 if size is None else 206)
            self.send_header("Content-Length", size or len(TEXT))
            self.send_header("ETag", server.version)
            self.end_headers()

        def do_GET(self):
            start, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            server.asked.append(last + 1 - start)
            server.version = server.next_version
            fault = server.faults.pop(0) if server.faults else None
            if isinstance(fault, int):
                return self.send_error(fault)
            self.do_HEAD(last + 1 - start)
            self.wfile.write(TEXT[start : last + (fault != "cut")])

        def log_message(self, *_):
            pass

    monkeypatch.setattr("fastmr.formats.storage.remote.PAUSES", (0.01,) * 4)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.faults, server.version, server.next_version = [], [], "1", "1"
        server.url = f"http://127.0.0.1:{server.server_port}/words.txt?signature=hush"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_splits_fetch_little_more_than_their_ranges(web):
    assert dict(fastmr.wordcount(web.url, split_size="1M")) == {"one": 400_000, "two": 400_000}
    assert len(TEXT) <= sum(web.asked) <= 1.1 * len(TEXT)
    assert len(web.asked) <= 16


def test_passing_faults_are_retried_without_logging_the_signature(web):
    web.faults += [503, "cut", 429]
    finished = cli("wordcount", web.url)
    assert finished.stdout == b"one\t400000\ntwo\t400000\n"
    assert not web.faults
    assert b"hush" not in finished.stderr


@pytest.mark.parametrize(("status", "tries"), [(403, 1), (500, 5)])
def test_lasting_faults_are_reported_without_the_signature(status, tries, web):
    web.faults += [status] * 10
    with pytest.raises(fastmr.JobError, match=rf"words\.txt: .*{status}") as failure:
        fastmr.wordcount(web.url)
    assert len(web.asked) == tries
    assert "hush" not in str(failure.getrepr(style="native"))


def test_a_file_that_is_replaced_fails_the_job(web):
    web.next_version = "2"
    with pytest.raises(fastmr.JobError, match="was replaced while the job read it"):
        fastmr.wordcount(web.url)
