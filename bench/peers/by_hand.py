"""The Python jobs on multiprocessing and dicts: forked, no garbage collector, marshal files."""

import gc
import marshal
import multiprocessing
import os
from collections import defaultdict
from pathlib import Path

from bench import keys
from bench.peers import CORES, gnu_sort, scratch


def split_words(offset, line):
    for word in line.split():
        yield word, 1


def parse_visit(offset, line):
    time, user, url, _status, _size = line.split()
    yield user, (int(time), url)


def count_sessions(visits):
    sessions, last = 0, None
    for time, _url in sorted(visits):
        if last is None or time - last > 1800:
            sessions += 1
        last = time
    return sessions


def words(inputs, output):
    add_up(inputs, output, split_words)


def keyed(inputs, output, kind):
    add_up(inputs, output, getattr(keys, kind))


def add_up(inputs, output, function):
    def gather(worker):
        counts, mapper = defaultdict(int), function
        for lines in share_of_lines(inputs[0], worker):
            for line in lines:
                for key, value in mapper(0, line):
                    counts[key] += value
        return counts

    shuffle(gather, None, output)


def sessions(inputs, output):
    def gather(worker):
        groups, mapper = defaultdict(list), parse_visit
        for lines in share_of_lines(inputs[0], worker):
            for line in lines:
                for key, value in mapper(0, line):
                    groups[key].append(value)
        return groups

    shuffle(gather, count_sessions, output)


def share_of_lines(path, worker):
    with open(path, "rb") as file:

        def line_start(number):
            file.seek(os.path.getsize(path) * number // CORES)
            return number and file.tell() + len(file.readline())

        end = line_start(worker + 1)
        file.seek(line_start(worker))
        while (left := end - file.tell()) > 0:
            block = file.read(min(left, 1 << 18))
            yield (
                (block if block.endswith(b"\n") else block + file.readline()).decode().splitlines()
            )


def shuffle(gather, reduce, output):
    """`gather(worker)` gives a dict. Values of a key are joined with +, then passed to `reduce`."""

    def map_side(worker):
        table, parts = gather(worker), [[] for _ in range(CORES)]
        for item in table.items():
            parts[hash(item[0]) % CORES].append(item)
        for number, part in enumerate(parts):
            Path(f"{folder}/map-{worker}-{number}").write_bytes(marshal.dumps(part, 2))
        os._exit(0)  # skips freeing the table

    def reduce_side(worker):
        table = {}
        for number in range(CORES):
            for key, value in marshal.loads(Path(f"{folder}/map-{number}-{worker}").read_bytes()):
                table[key] = table[key] + value if key in table else value
        pairs = ((key, reduce(value)) for key, value in table.items()) if reduce else table.items()
        with open(f"{folder}/part-{worker}", "w", encoding="utf-8") as file:
            file.writelines(sorted([f"{key}\t{value}\n" for key, value in pairs]))
        os._exit(0)

    gc.disable()
    with scratch(output) as folder:
        on_all_cores(map_side)
        on_all_cores(reduce_side)
        gnu_sort("-m", "-o", output, *(f"{folder}/part-{worker}" for worker in range(CORES)))


def on_all_cores(work):
    fork = multiprocessing.get_context("fork")
    processes = [fork.Process(target=work, args=(worker,)) for worker in range(CORES)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
        assert process.exitcode == 0
