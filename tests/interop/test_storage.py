"""Jobs and `fastmr fs` on real HDFS and S3."""

import os
import socket
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import fastmr
from fastmr.formats.storage import list_files, locate
from fastmr.formats.storage.copying import copy_tree
from tests.formats.remote_cases import CopiedCommitCases, RemoteCases, get, put
from tests.interop.hadoop import java
from tests.interop.servers import ACCESS_KEY, BUCKET, SECRET_KEY, s3_client
from tests.support import CASES, cli, parts


class TestRealServers(RemoteCases):
    pass


class TestS3Commit(CopiedCommitCases):
    @pytest.fixture
    def remote(self, s3):
        return f"{s3}/{uuid.uuid4().hex}"


def test_default_file_system_and_fs(remote, write, tmp_path):
    root, folder = locate(remote, {}).store.root, locate(remote, {}).path

    def fs(*arguments, **options):
        return cli("fs", "-fs", root, *arguments, cwd=tmp_path, **options).stdout.decode()

    write("books/a.txt", "x y x\n")
    fs("-mkdir", "-p", folder)
    fs("-put", "books", folder)
    cli("wordcount", f"{folder}/books", "-o", f"{folder}/out", "-fs", root, "--reducers=2")
    listed = fs("-ls", f"{folder}/out").splitlines()
    assert listed[0] == "Found 3 items"
    assert listed[2].split()[4::3] == ["4", f"{folder}/out/part-r-00000"]
    fs("-get", f"{folder}/out", "copy")
    assert (tmp_path / "copy/part-r-00001").read_text() == "x\t2\n"
    fs("-rm", "-r", f"{folder}/books")
    assert fs("-du", "-s", folder) == f"8  {folder}\n"


@pytest.mark.parametrize(
    ("before", "inputs", "after"),
    [
        ("index", "index-counts/input", ""),
        ("average", "average/input", "--reducers 2"),
        ("sort", "wordcount-filtered/input", "--reducers 3"),
        ("matmul", "matmul/input", "--reducers 2"),
        ("kmeans", "kmeans/input", "-k 3 --seed 1 --labels"),
        ("streaming -mapper cat -reducer uniq -input", "wordcount-filtered/input", ""),
    ],
)
def test_every_command_gives_its_local_result(before, inputs, after, hdfs, tmp_path):
    url, flag = f"{hdfs}/{tmp_path.name}", "-output" if "streaming" in before else "-o"
    copy_tree(locate(CASES / inputs, {}).stat(), locate(f"{url}/in", {}))
    for source, target in ((CASES / inputs, tmp_path / "out"), (f"{url}/in", f"{url}/out")):
        cli(*before.split(), source, *after.split(), flag, target)
    files = list_files(locate(f"{url}/out", {}))
    assert {file.name: get(file) for file in files} == parts(tmp_path / "out") != {}


@pytest.mark.parametrize("name", ["SequenceFile", "Parquet", "JsonLines"])
def test_formats_are_written_and_split(name, remote):
    rows = [(number, {"number": number, "text": f"{number}é" * 20}) for number in range(20_000)]
    keyed = rows if name == "SequenceFile" else [(None, row) for _, row in rows]
    output_format = getattr(fastmr, f"{name}OutputFormat")()
    fastmr.Job(reducers=0, output_format=output_format).run(fastmr.Records(keyed), remote)
    job = fastmr.Job(
        lambda _, row: (row["number"], row), input_format=getattr(fastmr, f"{name}InputFormat")()
    )
    assert list(job.run(remote, split_size="300K")) == rows


def test_classic_kmeans_sequence(hdfs, write):
    site = f"""<configuration>
      <property><name>fs.default.name</name><value>{hdfs}</value></property>
    </configuration>"""
    env = {"HADOOP_CONF_DIR": str(write("conf/core-site.xml", site).parent)}
    points = CASES / "kmeans/input/points.txt"
    settings = ["-Dlines", 30, "-Dresult", "result.txt", "-Dmaxloop", 50, "-Dk", 4]
    cli("fs", "-mkdir", "/k-input", env=env)
    cli("fs", "-put", points, "/k-input", env=env)
    cli("kmeans", "-Din", "/k-input/points.txt", *settings, "-Dout", "/k-output", env=env)
    result = cli("fs", "-cat", "/k-output/result.txt", env=env).stdout
    assert len(result.splitlines()) == 4
    local = write("unused", "").parent / "out"
    cli("kmeans", "-Din", points, *settings, "-Dout", local)
    assert result == (local / "result.txt").read_bytes()
    assert result == java("org.apache.hadoop.fs.FsShell", "-cat", f"{hdfs}/k-output/result.txt")


def test_relative_paths_lie_in_the_home_folder(hdfs, monkeypatch):
    monkeypatch.setattr("getpass.getuser", lambda: "ann")
    fastmr.Job().run(fastmr.Records([("a", 1)]), "out", conf={"fs.defaultFS": hdfs})
    assert get(f"{hdfs}/user/ann/out/part-r-00000") == b"a\t1\n"


def test_hdfs_refusal_is_reported(hdfs):
    failed = cli("fs", "-mkdir", f"{hdfs}/denied", status=1, env={"HADOOP_USER_NAME": "guest"})
    assert b"Permission denied" in failed.stderr and failed.stderr.count(b"\n") == 1


def test_listing_spans_pages_on_hdfs(hdfs):
    expected = [f"{hdfs}/paged/{number:02}" for number in range(45)]
    for url in expected:
        put(url, b"")
    assert list_files(locate(f"{hdfs}/paged", {})) == expected


def test_listing_spans_pages_on_s3(s3):
    client = s3_client(os.environ["AWS_ENDPOINT_URL"])
    keys = [f"paged/{number:04}" for number in range(1050)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: client.put_object(Bucket=BUCKET, Key=key), keys))
    assert list_files(locate(f"{s3}/paged", {})) == [f"{s3}/{key}" for key in keys]


def test_word_count_from_s3_to_s3(s3):
    client = s3_client(os.environ["AWS_ENDPOINT_URL"])
    client.put_object(Bucket=BUCKET, Key="books/a.txt", Body=b"to be or not to be\n" * 500_000)
    cli("wordcount", f"s3a://{BUCKET}/books", "-o", f"{s3}/counts", "--workers", 2)
    written = client.list_objects_v2(Bucket=BUCKET, Prefix="counts/part")["Contents"]
    [counts] = [
        client.get_object(Bucket=BUCKET, Key=each["Key"])["Body"].read() for each in written
    ]
    assert counts == b"be\t1000000\nnot\t500000\nor\t500000\nto\t1000000\n"


def test_a_part_that_s3_copies_in_pieces(s3):
    output, line = f"{s3}/{uuid.uuid4().hex}", "x" * (1 << 20)
    fastmr.Job(lambda key, _: [(None, line)] * 160).run(fastmr.Records({0: 0}), output)
    assert get(f"{output}/part-r-00000") == f"{line}\n".encode() * 160


def test_no_credential_is_shown(s3, tmp_path):
    put(f"{s3}/secret/in", b"a\n")
    url, wrong = f"s3a://{ACCESS_KEY}:{SECRET_KEY}@{BUCKET}/secret", {"AWS_SECRET_ACCESS_KEY": "no"}
    files = ["--report", tmp_path / "report", "--trace", tmp_path / "trace"]
    runs = [
        cli("wordcount", f"{url}/in", "-o", f"{url}/out", *files, env=wrong),
        cli("wordcount", f"{url}/missing", status=1, env=wrong),
        cli(
            "wordcount",
            f"{s3}/secret/in",
            "-Dfs.s3a.access.key=nobody",
            "-Dfs.s3a.secret.key=hush",
            status=1,
        ),
    ]
    shown = b"".join([*(run.stderr for run in runs), *(path.read_bytes() for path in files[1::2])])
    assert f"s3a://{BUCKET}/secret/out".encode() in shown
    assert not any(secret.encode() in shown for secret in (ACCESS_KEY, SECRET_KEY, "hush"))


@pytest.fixture
def flaky_s3(s3):
    """A proxy for the server, and the list of its cuts: it drops the first few large replies."""
    upstream, cuts = ("127.0.0.1", int(os.environ["AWS_ENDPOINT_URL"].rpartition(":")[2])), []

    def relay(source, target, may_cut):
        sent = 0
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sent += len(data)
                if may_cut and sent > 100_000 and len(cuts) < 7:
                    cuts.append(sent)
                    break
                target.sendall(data)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def serve():
        with suppress(OSError):
            while client := listener.accept()[0]:
                server = socket.create_connection(upstream)
                for ends in ((client, server, False), (server, client, True)):
                    threading.Thread(target=relay, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", cuts
        listener.shutdown(socket.SHUT_RDWR)


def test_cut_connections_are_retried(s3, flaky_s3):
    endpoint, cuts = flaky_s3
    put(f"{s3}/flaky", b"a b\n" * 100_000)
    counts = fastmr.wordcount(f"{s3}/flaky", conf={"fs.s3a.endpoint": endpoint})
    assert dict(counts) == {"a": 100_000, "b": 100_000}
    assert len(cuts) == 7
