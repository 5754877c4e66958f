from bench.peers import CORES, scratch


def sort(inputs, output):
    """Both phases on all cores, with one spill for each map task, and no sampling of the keys."""
    import subprocess

    from tests.interop.hadoop import java_command, local_runner

    with scratch(output) as folder:
        settings = {
            "mapreduce.task.io.sort.mb": 200,
            "mapreduce.input.fileinputformat.split.minsize": 128 << 20,
            "io.file.buffer.size": 128 << 10,
            "mapreduce.job.reduces": CORES,
            "mapreduce.job.partitioner.class": "Sort$ByFirstByte",
        }
        options = [*local_runner(folder, CORES), *(f"-D{k}={v}" for k, v in settings.items())]
        heap = ("-Xms4g", "-Xmx4g", "-XX:+UseParallelGC")
        subprocess.run(java_command("Sort", *options, *inputs, output, options=heap), check=True)
