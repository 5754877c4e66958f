import gc
from collections import defaultdict

from bench.peers import CORES, by_hand


def pages(event):
    if event["status"] == 200:
        yield event["user"], event["page"]


def multiprocessing(inputs, output):
    import gzip

    from msgspec.json import Decoder

    def gather(worker):
        groups, mapper, decode = defaultdict(list), pages, Decoder().decode
        for path in inputs[worker::CORES]:
            with gzip.open(path) as file:
                while block := file.read(1 << 18):
                    for line in (block + file.readline()).splitlines():
                        for key, value in mapper(decode(line)):
                            groups[key].append(value)
        return groups

    by_hand.shuffle(gather, lambda values: len(set(values)), output)


def dask(inputs, output):
    import dask.bag
    from msgspec.json import decode

    def group(lines):
        gc.disable()
        groups = defaultdict(set)
        for line in lines:
            for key, value in pages(decode(line)):
                groups[key].add(value)
        return [groups]

    gc.disable()
    # A dict for each core beats both `groupby` and `foldby`.
    bag = dask.bag.read_text(inputs, files_per_partition=-(-len(inputs) // CORES))
    first, *others = bag.map_partitions(group).compute(
        scheduler="processes", num_workers=CORES, chunksize=1
    )
    for other in others:
        for key, values in other.items():
            first[key] |= values
    with open(output, "w", encoding="utf-8") as file:
        file.writelines(f"{key}\t{len(first[key])}\n" for key in sorted(first))
