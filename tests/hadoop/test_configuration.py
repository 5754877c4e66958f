import getpass

import pytest

import fastmr
from fastmr.hadoop.configuration import load_configuration
from fastmr.hadoop.names import CURRENT_NAMES
from tests.support import VECTORS, cli, json_lines, parts


def xml(final=(), **settings):
    properties = "".join(
        f"<property><name> {name.replace('_', '.')} </name><value>{value}</value>"
        f"<final>{str(name in final).lower()}</final></property>"
        for name, value in settings.items()
    )
    return f'<?xml version="1.0"?>\n<configuration>{properties}</configuration>'


def test_old_names_are_hadoops():
    theirs = {each["old"]: each["new"] for each in json_lines(VECTORS / "deprecated-keys.jsonl")}
    assert CURRENT_NAMES.items() <= theirs.items()


def test_precedence(write, monkeypatch):
    site = write("conf/core-site.xml", xml(a="site", b="site", c="site", d="site", final="bc"))
    write("conf/other.xml", xml(e="never read"))
    monkeypatch.setenv("HADOOP_CONF_DIR", str(site.parent))
    first = write("1.xml", xml(a="first", b="first", d="", mapred_reduce_tasks=1))
    second = write("2.xml", xml(a=" second ", mapreduce_job_reduces=2))
    assert dict(load_configuration([first, second], {"c": "given"})) == {
        "a": " second ",
        "b": "site",
        "c": "given",
        "d": "site",
        "mapreduce.job.reduces": "2",
        "mapred.reduce.tasks": "2",
    }


def test_attributes_includes_and_encodings(write):
    write("more.xml", xml(b="é"))
    text = """<?xml version="1.0" encoding="UTF-16"?>\r
    <configuration xmlns:xi="http://www.w3.org/2001/XInclude">\r
      <property name="a" value="1"/><!-- a note --><xi:include href="more.xml"/>\r
    </configuration>"""
    assert dict(load_configuration([write("a.xml", text.encode("utf-16"))])) == {"a": "1", "b": "é"}


@pytest.mark.parametrize(
    ("value", "expanded"),
    [
        ("${b}/${c}", "B/B!"),
        ("${${name}}", "B"),
        ("${b} ${unknown} ${b}", "B ${unknown} ${b}"),
        ("x${a}", "x${a}"),
        ("${fs.default.name}/x", "hdfs://here/x"),
        ("${env.SET} ${env.EMPTY:-d} ${env.EMPTY-d} ${env.UNSET-d}", "set d  d"),
        ("/user/${user.name}", f"/user/{getpass.getuser()}"),
    ],
)
def test_variables(value, expanded, monkeypatch):
    monkeypatch.setenv("SET", "set")
    monkeypatch.setenv("EMPTY", "")
    settings = {"a": value, "b": "B", "c": "${b}!", "name": "b", "fs.defaultFS": "hdfs://here"}
    assert load_configuration(settings=settings)["a"] == expanded


def test_a_cycle_is_an_error():
    with pytest.raises(fastmr.UsageError, match="cycle"):
        load_configuration(settings={"a": "${b}", "b": "${a}"})


@pytest.mark.parametrize(
    ("text", "message"), [("a=1", "not valid XML.*line 1"), ("<beans/>", "not <beans>")]
)
def test_other_files_are_refused(text, message, write):
    with pytest.raises(fastmr.UsageError, match=rf"bad\.xml .*{message}"):
        load_configuration([write("bad.xml", text)])


def test_commands_follow_the_settings(write, tmp_path):
    env = {"HADOOP_CONF_DIR": str(write("conf/mapred-site.xml", xml(mapred_reduce_tasks=3)).parent)}
    text, conf = write("in.txt", "a b\n"), write("job.xml", xml(mapreduce_job_reduces=4))
    job = write("job.py", "import fastmr\njob = fastmr.Job()")
    commands = [
        (3, "wordcount"),
        (4, "wordcount", "-conf", conf),
        (2, "wordcount", "-Dmapred.reduce.tasks=2", "-conf", conf),
        (5, "wordcount", "--reducers=5", "-D", "mapred.reduce.tasks=2"),
        (1, "run", job),
        (4, "run", job, "-conf", conf),
    ]
    for count, *command in commands:
        cli(*command, text, "-o", tmp_path / "out", "--overwrite", env=env)
        assert len(parts(tmp_path / "out")) == count, command
    assert b"should be an integer" in cli("sort", text, "-Dmapred.reduce.tasks=x", status=2).stderr
