import gzip
import json
import random
import sys
from collections import Counter

import pytest
from hypothesis import given, settings, strategies as st

import fastmr
from tests.support import cli

LIBRARY = "org.apache.hadoop.mapred.lib"
WORDS = """awk '{ for (i = 1; i <= NF; i++) print $i "\\t1" }'"""
ADD = """awk -F '\\t' '{ n[$1] += $2 } END { for (k in n) print k "\\t" n[k] }'"""


def defines(settings):
    return [word for pair in settings.items() for word in ("-D", "{}={}".format(*pair))]


def one_part(stream, *arguments):
    [(name, content)] = stream(*arguments).items()
    assert name == "part-00000"
    return content


@pytest.mark.parametrize("combiner", [[], ["-combiner", ADD]])
def test_word_count_in_hadoops_parts(stream, combiner):
    words = [f"w{int(number)}" for number in random.Random(0).choices(range(5000), k=400_000)]
    text = "\n".join(" ".join(words[at : at + 10]) for at in range(0, len(words), 10))
    options = ["-mapper", WORDS, *combiner, "-reducer", ADD, "-numReduceTasks", 3]
    found = stream(text, *options, "--memory", "16M")
    expected = [set(), set(), set()]
    for word, count in Counter(words).items():
        expected[fastmr.hash_partition(word, 3)].add(f"{word}\t{count}")
    assert list(found) == ["part-00000", "part-00001", "part-00002"]
    assert [set(part.decode().splitlines()) for part in found.values()] == expected


@settings(max_examples=30)
@given(
    st.lists(st.sampled_from([b"a", b"b", b"\xff", b"\0", b"\t", b":", b"\n", b"\r"])).map(
        b"".join
    ),
    st.sampled_from([b"\t", b"::", b"a"]),
    st.integers(1, 3),
)
def test_lines_are_cut_and_sorted_as_bytes(stream, text, separator, fields):
    def cut(line):
        pieces = line.split(separator, fields)
        return (separator.join(pieces[:-1]), pieces[-1]) if len(pieces) > fields else (line, b"")

    options = defines(
        {
            "stream.map.output.field.separator": separator.decode(),
            "stream.num.map.output.key.fields": fields,
        }
    )
    pairs = sorted(map(cut, text.splitlines()), key=lambda pair: pair[0])
    found = one_part(stream, text, *options, "-mapper", "cat", "-reducer", "cat", "--split-size", 9)
    assert found == b"".join(b"%s\t%s\n" % pair for pair in pairs)


def test_a_crlf_that_spans_two_reads_is_one_line_end(stream):
    mapper = r"""sh -c 'printf "a\r"; sleep 0.1; printf "\nb\rc"'"""
    assert one_part(stream, "", "-mapper", mapper) == b"a\t\nb\t\nc\t\n"


def test_secondary_sort(stream):
    options = defines(
        {
            "stream.num.map.output.key.fields": 2,
            "mapred.output.key.comparator.class": f"{LIBRARY}.KeyFieldBasedComparator",
            "mapred.text.key.comparator.options": "-k1,1 -k2,2nr",
            "num.key.fields.for.partition": 1,
        }
    )
    options += ["-partitioner", f"{LIBRARY}.KeyFieldBasedPartitioner", "-numReduceTasks", 2]
    options += ["-mapper", "cat", "-combiner", "cat", "-reducer", "awk '!seen[$1]++'"]
    found = stream("a\t9\tx\nb\t-1\ty\na\t10\tz\nb\t-2\tw\n", *options)
    assert list(found.values()) == [b"b\t-1\ty\n", b"a\t10\tz\n"]


def test_a_comparator_does_not_move_keys_to_other_parts(stream):
    text = "".join(f"{number}\n" for number in range(50))
    options = defines(
        {
            "mapred.output.key.comparator.class": f"{LIBRARY}.KeyFieldBasedComparator",
            "mapred.text.key.comparator.options": "-r",
        }
    )
    plain = stream(text, "-mapper", "cat", "-numReduceTasks", 3)
    for name, part in stream(text, *options, "-mapper", "cat", "-numReduceTasks", 3).items():
        assert part.splitlines() == plain[name].splitlines()[::-1]


def test_a_reducer_sees_its_whole_part(stream):
    text = "".join(f"{number}\n" for number in range(300_000))
    counting = "awk 'END { print NR }'"
    assert one_part(stream, text, "-mapper", "cat", "-reducer", counting) == b"300000\t\n"


def test_a_reducer_without_input_writes_nothing(stream):
    assert one_part(stream, "", "-mapper", "cat", "-reducer", "echo hello") == b""


def test_map_only(stream):
    options = ["-mapper", "cat", "-combiner", "false", "-reducer", "NONE", "-numReduceTasks", 4]
    assert one_part(stream, b"\xef\xbb\xbfb\t1\r\na\n", *options) == b"b\t1\na\t\n"


def test_reducer_separators(stream):
    options = defines(
        {
            "stream.reduce.input.field.separator": "-",
            "stream.reduce.output.field.separator": "-",
            "stream.num.reduce.output.key.fields": 2,
            "mapred.textoutputformat.separator": "=",
        }
    )
    found = one_part(stream, "a\tb-c-d\n", *options, "-mapper", "cat", "-reducer", "cat")
    assert found == b"a-b=c-d\n"


@pytest.mark.parametrize(
    "options, expected",
    [
        (["-inputformat", "KeyValueTextInputFormat"], b"a\t\nb\t\xff\n"),
        (["-inputformat", "KeyValueTextInputFormat", "-mapper", "tr '\t' :"], b"a:\t\nb:\xff\t\n"),
        (["-Dstream.map.input.ignoreKey=false", "-mapper", "cat"], b"0\tb\t\xff\n4\ta\n"),
        (["-Dtextinputformat.record.delimiter=\t", "-mapper", "head -1"], b"b\t\n"),
        (
            ["-inputformat", f"{LIBRARY}.NLineInputFormat", "-mapper", "head -1"],
            b"0\tb\t\xff\n4\ta\n",
        ),
        (["--limit", 1, "-mapper", "cat"], b"b\t\xff\n"),
    ],
)
def test_input_formats(stream, options, expected):
    assert one_part(stream, b"b\t\xff\na\n", *options) == expected


def test_compressed_output(stream):
    codec = "org.apache.hadoop.io.compress.GzipCodec"
    options = defines({"mapred.output.compress": "true", "mapred.output.compression.codec": codec})
    assert (
        gzip.decompress(stream("a\t1\n", *options, "-mapper", "cat")["part-00000.gz"]) == b"a\t1\n"
    )


def test_sequence_files_out_and_in(stream, tmp_path):
    stream("é\t1\n", "-mapper", "cat", "-outputformat", "SequenceFileOutputFormat")
    reading = fastmr.Job(input_format=fastmr.SequenceFileInputFormat())
    assert list(reading.run("out")) == [("é", "1")]
    binary = (tmp_path / "out/part-00000").read_bytes()
    options = ["-mapper", "cat", "-inputformat", "SequenceFileAsTextInputFormat"]
    assert one_part(stream, binary, *options) == "é\t1\n".encode()


def test_files_environment_and_counters(write, tmp_path):
    script = write(
        "code/look.py",
        f"#!{sys.executable}\r\n"
        "import os, sys, helper\n"
        "print('reporter:counter:My group,lines,2\\n' * 3 + 'reporter:status:', file=sys.stderr)\n"
        "print('reporter:counter:malformed', file=sys.stderr)\n"
        "names = 'map_input_file mapreduce_task_ismap my_setting COLOUR'.split()\n"
        "print(*map(os.environ.get, names), helper.NAME, open('alias').read(), sys.argv[1:])\n",
    )
    inputs = write("a.txt", "x\n"), write("b.txt", "y\n")
    done = cli(
        *("streaming", "-D", "my.setting=1", "-files", f"{write('data.txt', 'data')}#alias"),
        *("-input", f"{inputs[0]},{inputs[1]}", "-cmdenv", "COLOUR=red", "--report", "report.json"),
        *("-mapper", "look.py '$HOME; a' \"it's\" *", "-file", script),
        *("-file", write("lib/helper.py", "NAME = 'helper'")),
        cwd=tmp_path,
    )
    rest = "true 1 red helper data ['$HOME; a', \"it's\", '*']\t"
    assert done.stdout.decode().splitlines() == [f"file://{path} {rest}" for path in inputs]
    assert json.loads((tmp_path / "report.json").read_text())["counters"]["My group,lines"] == 12
    assert b"reporter:counter:malformed" in done.stderr
    assert not script.stat().st_mode & 0o111


def test_a_file_that_hadoop_keeps_whole_has_one_mapper(stream):
    text, options = "line\n" * 1_000_000, ["-mapper", "awk 'END { print NR }'", "--workers", 2]
    assert one_part(stream, text, *options) == b"1000000\t\n"
    assert one_part(stream, text, *options, "--split-size", 2_500_000) == b"500000\t\n" * 2


def test_only_the_jobs_own_files_come_before_the_path(stream, write):
    write("cat", "#!/bin/sh\necho impostor\n").chmod(0o755)
    assert one_part(stream, "a\n", "-mapper", "cat") == b"a\t\n"
    assert one_part(stream, "a\n", "-mapper", "cat", "-file", "cat") == b"impostor\t\n"


def test_resuming_sees_an_edited_script(write, tmp_path):
    command = ["streaming", "-input", write("in.txt", "a\n"), "-output", "out", "--resume"]
    command += ["-mapper", "sh map.sh", "-reducer", "sh -c 'test -e ready && cat'"]
    write("map.sh", "echo old")
    cli(*command, cwd=tmp_path, status=1)
    write("map.sh", "echo newer")
    write("ready", "")
    cli(*command, cwd=tmp_path)
    assert (tmp_path / "out/part-00000").read_bytes() == b"newer\t\n"


@pytest.mark.parametrize("mapper", [[], ["-mapper", "cat"]])
@pytest.mark.parametrize(
    "pair, line", [((None, b"\n\xff"), b"(null)\t0a ff\n"), ((True, 1e7), b"true\t1.0E7\n")]
)
def test_writables_are_spelled_as_in_java(stream, tmp_path, mapper, pair, line):
    job = fastmr.Job(output_format=fastmr.SequenceFileOutputFormat())
    job.run(fastmr.Records([pair]), tmp_path / "binary")
    binary = (tmp_path / "binary/part-r-00000").read_bytes()
    assert one_part(stream, binary, *mapper, "-inputformat", "SequenceFileInputFormat") == line
