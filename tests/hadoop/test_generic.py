import io
import os
import tarfile
import zipfile

import pytest

import fastmr
from fastmr.hadoop.archives import unpack
from tests.support import cli

JOB = """
import fastmr
def show(offset, name, context):
    yield open(name).read(), context.conf["greeting"]
job = fastmr.Job(show, reducers=0)
"""


def tar(path, *members):
    """A member is (name, bytes), or (name, type of link, where it leads)."""
    with tarfile.open(path, "w:gz") as archive:
        for name, *rest in members:
            member = tarfile.TarInfo(name)
            if len(rest) == 2:
                member.type, member.linkname = rest
                archive.addfile(member)
            else:
                member.size, member.mode = len(rest[0]), 0o4755
                archive.addfile(member, io.BytesIO(rest[0]))
    return path


def test_files_and_archives_reach_the_tasks(write, tmp_path):
    write("side/a.txt", "A"), write("side/b.txt", "B"), write("job.py", JOB)
    write("in.txt", "a.txt\nalias\nfetched/b.txt\nx.zip/d/z\nlib/t\n")
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        archive.writestr("d/z", "Z")
    tar(tmp_path / "y.tgz", ("t", b"T"))
    files = f"side/a.txt,file://{tmp_path}/side/b.txt#alias,local://{tmp_path}/side#fetched"
    generic = ["-files", files, "-archives", "x.zip,y.tgz#lib", "-Dgreeting=a=b", "-libjars", "x"]
    done = cli("run", "job.py", "in.txt", *generic, "--tmp", "scratch", cwd=tmp_path)
    assert done.stdout.decode() == "".join(f"{text}\ta=b\n" for text in "ABBZT")
    assert os.listdir(tmp_path / "scratch") == []


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("-files=missing", "no file missing"),
        ("-files=a#../b", "cannot be a name"),
        ("-files=a,d/a", "two files would be called a"),
        ("-archives=a", "not a zip, jar or tar"),
    ],
)
def test_bad_files_are_refused_at_once(option, message, write, tmp_path):
    write("a", "x"), write("d/a", "y")
    assert message in cli("wordcount", "a", option, status=2, cwd=tmp_path).stderr.decode()


def test_links_within_an_archive_and_commands_work(tmp_path):
    links = ("bin/soft", tarfile.SYMTYPE, "../run"), ("hard", tarfile.LNKTYPE, "run")
    unpack(tar(tmp_path / "a.tgz", ("run", b"x"), *links), "a.tgz", tmp_path / "out")
    assert (tmp_path / "out/bin/soft").read_text() == (tmp_path / "out/hard").read_text() == "x"
    assert (tmp_path / "out/run").stat().st_mode & 0o7777 == 0o755


@pytest.mark.parametrize(
    "members",
    [
        [("../escaped", b"x")],
        [("{folder}/escaped", b"x")],
        [("link", tarfile.SYMTYPE, "..")],
        [("link", tarfile.SYMTYPE, ".."), ("link/escaped", b"x")],
        [("link", tarfile.SYMTYPE, ".."), ("link/escaped", tarfile.SYMTYPE, "x")],
        [("up", tarfile.SYMTYPE, "here/.."), ("here", tarfile.SYMTYPE, ".")],
        [("link", tarfile.LNKTYPE, "../a.tgz")],
    ],
)
def test_nothing_in_a_tar_file_reaches_outside(members, tmp_path):
    members = [(name.format(folder=tmp_path), *rest) for name, *rest in members]
    with pytest.raises(fastmr.UsageError, match=r"cannot unpack a\.tgz"):
        unpack(tar(tmp_path / "a.tgz", *members), "a.tgz", tmp_path / "out")
    assert sorted(os.listdir(tmp_path)) == ["a.tgz", "out"]


def test_nothing_in_a_zip_file_reaches_outside(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../escaped", "x")
    with pytest.raises(fastmr.UsageError, match="outside its folder"):
        unpack(tmp_path / "a.zip", "a.zip", tmp_path / "out")


SITE = """<configuration>
<property name="a" value="site"/><property name="b" value="site"/>
<property name="c" value="site"/><property name="mapred.reduce.tasks" value="3"/>
</configuration>"""


def test_a_job_files_settings_lie_between_the_sites_and_the_command_lines(write):
    script = """import fastmr
job = fastmr.Job(lambda k, v, context: (0, [context.conf[name] for name in "abc"]),
                 conf={"b": "job", "c": "job"})"""
    env = {"HADOOP_CONF_DIR": str(write("conf/core-site.xml", SITE).parent)}
    printed = cli("run", write("job.py", script), write("in", "x"), "-Dc=line", env=env).stdout
    assert printed == b'0\t["site", "job", "line"]\n'


@pytest.mark.parametrize("defined", [[], ["-Dmapreduce.job.reduces=2"]])
def test_an_mrjob_steps_settings_beat_all_others(defined, write):
    script = """
from mrjob.job import MRJob
from mrjob.step import MRStep
from mrjob.compat import jobconf_from_env
class Settings(MRJob):
    JOBCONF = {"b": "job", "c": "job"}
    def final(self):
        yield 0, [jobconf_from_env(name) for name in "abcd"]
    def steps(self):
        own = {"d": "step", "mapreduce.job.reduces": jobconf_from_env("PARTS")}
        return [MRStep(reducer_final=self.final, jobconf=own)]
Settings.run()"""
    env = {"HADOOP_CONF_DIR": str(write("conf/core-site.xml", SITE).parent)}
    arguments = *defined, write("job.py", script), write("in", ""), "-Dc=line", "-Dd=line"
    printed = cli("mrjob", *arguments, env=env | ({"PARTS": "1"} if defined else {})).stdout
    assert printed == b'0\t["site", "job", "line", "step"]\n'
