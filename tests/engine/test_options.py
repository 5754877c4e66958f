import os

import pytest

import fastmr
from fastmr.engine import machine
from fastmr.engine.options import parse_size, settle_options


@pytest.mark.parametrize(
    ("text", "size"), [(7, 7), ("512M", 512 << 20), ("1.5gb", 3 << 29), (" 64 KiB", 64 << 10)]
)
def test_sizes(text, size):
    assert parse_size(text, "memory") == size


@pytest.mark.parametrize(
    "options",
    [{"memory": "lots"}, {"memory": "inf"}, {"split_size": 0}, {"workers": 0}, {"executor": "x"}],
)
def test_wrong_options_are_refused(options):
    with pytest.raises(fastmr.UsageError, match=next(iter(options))):
        settle_options(options)


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/outer/inner",
            "sys/fs/cgroup/outer/cpu.max": "50000 100000",
            "sys/fs/cgroup/outer/memory.max": "1048576",
            "sys/fs/cgroup/outer/inner/cpu.max": "max 100000",
            "sys/fs/cgroup/outer/inner/memory.max": "max",
        },
        {
            "proc/self/cgroup": "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "100000",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "1048576",
        },
    ],
)
def test_cgroup_limits_set_the_defaults(files, write, tmp_path):
    for name, content in files.items():
        write(name, content)
    assert (machine.cores(str(tmp_path)), machine.memory(str(tmp_path))) == (1, 1 << 20)


@pytest.mark.skipif(not os.path.isdir("/dev/shm"), reason="needs a folder in RAM")
def test_the_default_scratch_folder_is_not_in_ram(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", "/dev/shm")
    assert settle_options({}).tmp != "/dev/shm"


def test_a_ray_client_address_is_refused():
    with pytest.raises(fastmr.UsageError, match="run the job on a node"):
        fastmr.Job().run(fastmr.Records({}), executor="ray", address="ray://127.0.0.1:1")
