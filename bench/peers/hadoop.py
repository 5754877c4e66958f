from bench.peers import CORES, scratch


def sort(inputs, output):
    """Map tasks run on all cores, each with a buffer that takes its split without a spill."""
    import subprocess

    from tests.interop.hadoop import java_command, local_runner

    with scratch(output) as folder:
        settings = {
            "mapreduce.task.io.sort.mb": 200,
            "mapreduce.input.fileinputformat.split.minsize": 128 << 20,
            "io.file.buffer.size": 128 << 10,
            "fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",  # no .crc files
        }
        options = [*local_runner(folder, CORES), *(f"-D{k}={v}" for k, v in settings.items())]
        heap = ("-Xms4g", "-Xmx4g", "-XX:+UseParallelGC")
        subprocess.run(java_command("Sort", *options, *inputs, output, options=heap), check=True)
