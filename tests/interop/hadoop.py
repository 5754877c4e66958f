"""Real Hadoop, for tests and benchmarks. `python -m tests.interop.hadoop` fills the cache."""

import fcntl
import functools
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

JAVA = Path(__file__).parent / "java"
CACHE = Path(os.environ.get("FASTMR_INTEROP_CACHE") or Path.home() / ".cache/fastmr-interop")
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")  # not for a JVM that is timed


def _cached(name, sources, make):
    """A folder that `make(folder)` fills once for each version of the files `sources`."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    folder = CACHE / f"{name}-{digest[:12]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                unfinished = Path(scratch, name)
                unfinished.mkdir()
                make(unfinished)
                unfinished.rename(folder)
    return folder


@functools.cache
def classpath():
    """Hadoop's jars, from Maven Central, and the compiled programs of `java/`."""

    def fetch(folder):
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={folder}"]
        subprocess.run(["mvn", "-q", "-B", "-f", JAVA / "pom.xml", *goal], check=True)

    def build(folder):
        subprocess.run(["javac", "-cp", f"{jars}/*", "-d", folder, *sources], check=True)

    jars = _cached("jars", [JAVA / "pom.xml"], fetch)
    sources = sorted(JAVA.glob("*.java"))
    return f"{_cached('classes', sources, build)}:{JAVA}:{jars}/*"  # FsShell wants core-site.xml


def java_command(main_class, *arguments, options=QUICK_START):
    return ["java", *options, "-cp", classpath(), main_class, *map(str, arguments)]


def local_runner(scratch, cores=1):
    """Generic options that run a job in Hadoop's local runner, with its files in `scratch`."""
    settings = {
        "hadoop.tmp.dir": scratch,
        "mapreduce.jobtracker.staging.root.dir": f"{scratch}/staging",
        "mapreduce.local.map.tasks.maximum": cores,
        "mapreduce.local.reduce.tasks.maximum": cores,
        "mapreduce.client.completion.pollinterval": 20,
        "mapreduce.client.progressmonitor.pollinterval": 20,
    }
    return [f"-D{name}={value}" for name, value in settings.items()]


def java(main_class, *arguments, **keywords):
    """Run a class to its end, and return what it printed."""
    command = java_command(main_class, *arguments)
    finished = subprocess.run(command, capture_output=True, timeout=120, **keywords)
    assert finished.returncode == 0, finished.stderr.decode(errors="replace")
    return finished.stdout


if __name__ == "__main__":
    print(classpath())
