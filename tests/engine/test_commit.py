import contextlib
import errno
import os
import stat

import pytest

import fastmr
from tests.support import parts

OLD, NEW = fastmr.Records({"old": 1}), fastmr.Records({"new": 2})
FAILING = fastmr.Job(reducer=lambda key, values: 1 / 0)


def test_output_appears_with_success_and_nothing_else_stays(tmp_path):
    out = tmp_path / "a b/out"
    fastmr.Job(reducers=2).run(OLD, out, tmp=tmp_path / "tmp")
    assert sorted(os.listdir(out)) == ["_SUCCESS", "part-r-00000", "part-r-00001"]
    assert (os.listdir(out.parent), os.listdir(tmp_path / "tmp")) == (["out"], [])
    assert out.stat().st_mode == out.parent.stat().st_mode


def test_a_failed_job_leaves_nothing(tmp_path):
    with pytest.raises(fastmr.JobError):
        FAILING.run(OLD, tmp_path / "out", tmp=tmp_path)
    assert os.listdir(tmp_path) == []


def test_an_existing_output_is_refused_even_if_empty(tmp_path):
    with pytest.raises(FileExistsError, match="already exists"):
        fastmr.Job().run(OLD, tmp_path)


def test_overwrite_replaces_only_once_the_new_output_is_complete(tmp_path):
    out = tmp_path / "out"
    fastmr.Job(reducers=3).run(OLD, out)
    before = parts(out)
    with pytest.raises(fastmr.JobError):
        FAILING.run(NEW, out, overwrite=True)
    assert parts(out) == before
    fastmr.Job().run(NEW, out, overwrite=True)
    assert parts(out) == {"part-r-00000": b"new\t2\n"}
    assert os.listdir(tmp_path) == ["out"]


@pytest.mark.parametrize(
    "stranger",
    [
        "notes.txt",
        ".git/config",
        "part-r-00000.bak",
        "result.txt",
        "notes-r-20240.xlsx",
        "a/part-00000",
    ],
)
def test_overwrite_spares_what_no_job_wrote(stranger, write, tmp_path):
    fastmr.Job().run(OLD, tmp_path / "out")
    path = write(f"out/{stranger}", "mine")
    with pytest.raises(FileExistsError, match="no job wrote"):
        fastmr.Job().run(NEW, tmp_path / "out", overwrite=True)
    assert path.read_text() == "mine"


def test_overwrite_spares_a_file_and_the_input(write, tmp_path):
    with pytest.raises(FileExistsError, match="not a job's folder"):
        fastmr.Job().run(NEW, write("file", "mine"), overwrite=True)
    result = fastmr.Job().run(OLD, tmp_path / "out")
    (tmp_path / "link").symlink_to("out")
    for input in (tmp_path / "out", tmp_path / "link/part-r-00000", result):
        with pytest.raises(FileExistsError, match="holds the input"):
            fastmr.Job().run(input, tmp_path / "out", overwrite=True)


def test_of_two_jobs_racing_for_one_output_the_later_fails(tmp_path):
    out = str(tmp_path / "out")

    def overtaken(key, value):
        fastmr.Job().run(fastmr.Records({"other": 1}), out)
        yield key, value

    with pytest.raises(FileExistsError):
        fastmr.Job(overtaken).run(NEW, out)
    assert parts(out) == {"part-r-00000": b"other\t1\n"}


def test_scratch_is_private_and_goes_with_its_result(tmp_path):
    result = fastmr.Job().run(OLD, tmp=tmp_path)
    [folder] = tmp_path.iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    fastmr.Job().run(NEW, tmp_path / "out", tmp=tmp_path)  # its sweep spares a live folder
    records = iter(result)
    del result
    assert list(records) == [("old", 1)]
    assert not folder.exists()


def test_output_far_larger_than_its_input_and_the_budget(tmp_path):
    job = fastmr.Job(
        reducer=lambda key, values: [(key, "x" * 1000)] * (4000 if key % 7 == 0 else 1)
    )
    job.run(fastmr.Records(dict.fromkeys(range(30))), tmp_path / "out", workers=2, memory="16M")
    lines = (b"%d\t%s\n" % (n, b"x" * 1000) * (4000 if n % 7 == 0 else 1) for n in range(30))
    assert parts(tmp_path / "out") == {"part-r-00000": b"".join(lines)}


def test_kept_results_hold_no_descriptor_each(tmp_path):
    def keep(number):
        return fastmr.Job().run(fastmr.Records({number: 0}), tmp=tmp_path)

    results = [keep(0)]
    before = len(os.listdir("/dev/fd"))
    results += map(keep, range(1, 30))
    assert len(os.listdir("/dev/fd")) <= before
    del results[::2]
    assert [key for result in results for key, _ in result] == list(range(1, 30, 2))
    results.clear()
    assert os.listdir(tmp_path) == []


def test_a_result_does_not_read_the_output_that_replaced_it(tmp_path):
    old = fastmr.Job().run(OLD, tmp_path / "out")
    fastmr.Job().run(NEW, tmp_path / "out", overwrite=True)
    for use in (list, fastmr.Job().run):
        with pytest.raises(fastmr.JobError, match="has been replaced"):
            use(old)


@pytest.mark.parametrize("fails", [False, True])
def test_overwrite_without_an_atomic_swap(fails, tmp_path, monkeypatch):
    out, rename = tmp_path / "out", os.rename

    def refuse(source, target):
        raise OSError(errno.EINVAL, "no swap here")

    def fail_in_the_gap(source, target):
        if fails and source.endswith("/output") and not out.exists():
            raise OSError(errno.EIO, "the server is gone")
        rename(source, target)

    fastmr.Job().run(OLD, out)
    monkeypatch.setattr("fastmr.engine.output.commit.exchange", refuse)
    monkeypatch.setattr(os, "rename", fail_in_the_gap)
    with pytest.raises(fastmr.JobError) if fails else contextlib.nullcontext():
        fastmr.Job().run(NEW, out, overwrite=True)
    assert parts(out) == {"part-r-00000": b"old\t1\n" if fails else b"new\t2\n"}
    assert os.listdir(tmp_path) == ["out"]
