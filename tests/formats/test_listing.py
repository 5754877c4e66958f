import os
import threading

import pytest

import fastmr

NAMES = fastmr.Job(lambda offset, line: [(line, None)], reducers=0)


@pytest.fixture
def listed(write, tmp_path, monkeypatch):
    for name in ["b.txt", "a/z.txt", "a/y.log", "a.txt", "_skip", ".dot", "_d/c.txt", "o[1] é/x"]:
        write(f"in/{name}", name)
    monkeypatch.chdir(tmp_path)
    return lambda input: [name for name, _ in NAMES.run(input)]


@pytest.mark.parametrize(
    ("input", "names"),
    [
        ("in", ["a/y.log", "a/z.txt", "a.txt", "b.txt", "o[1] é/x"]),
        ("in/*", ["a/y.log", "a/z.txt", "a.txt", "b.txt", "o[1] é/x"]),
        ("in/**", ["a/y.log", "a/z.txt", "a.txt", "b.txt", "o[1] é/x"]),
        ("in/**/*.txt", ["a/z.txt", "a.txt", "b.txt"]),
        ("in/[^a].txt", ["b.txt"]),
        ("in/{b,a/z}.txt", ["a/z.txt", "b.txt"]),
        ("in/_d/*", ["_d/c.txt"]),
        ("i?/b.txt", ["b.txt"]),
        ("in/_skip", ["_skip"]),
        ("in/o[1] é", ["o[1] é/x"]),
        (["in/b.txt", "in/a.txt", "in/b.txt"], ["b.txt", "a.txt", "b.txt"]),
    ],
)
def test_paths_folders_and_globs(listed, input, names):
    assert listed(input) == names


@pytest.mark.parametrize("input", ["nothing", "in/*.csv"])
def test_a_missing_input_is_refused(listed, input):
    with pytest.raises(FileNotFoundError, match="no input file matches"):
        listed(input)


def test_links_are_followed_but_not_in_circles(listed):
    os.symlink("../b.txt", "in/a/link")
    os.symlink(".", "in/a/circle")
    assert listed("in/a") == ["b.txt", "a/y.log", "a/z.txt"]


def test_a_pipe_is_an_input(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=["a\nb\n"]).start()
    assert [line for line, _ in NAMES.run(pipe, split_size=1)] == ["a", "b"]


def test_small_files_share_tasks_but_not_mappers(write, tmp_path):
    class Lines(fastmr.Mapper):
        def __init__(self):
            self.seen = []

        def map(self, offset, line):
            self.seen.append(line)

        def cleanup(self, context):
            return os.path.basename(context.path), self.seen

    expected = [(f"{number:03}", [str(number)] if number else []) for number in range(300)]
    for name, lines in expected:
        write(f"in/{name}", "".join(lines))
    for mapper in (Lines, Lines()):
        result = fastmr.Job(mapper).run(tmp_path / "in", workers=2)
        assert list(result) == expected
        assert 2 <= len(result.history.phases[0].tasks) <= 8
