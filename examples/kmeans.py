"""K-means the textbook way: a point type of our own, a combiner, and a job for each round.

    python examples/kmeans.py examples/data/points.txt 4

`fastmr kmeans` is the built-in job, which is far faster.
"""

import math
import sys

import fastmr


class Point(fastmr.Writable):
    """The sum of `count` points. A combiner may add sums, where it could not average means."""

    def __init__(self, coordinates=(), count=1):
        self.coordinates, self.count = list(coordinates), count

    def write(self, out):
        out.write_vlong(self.count)
        out.write_vlong(len(self.coordinates))
        for coordinate in self.coordinates:
            out.write_double(coordinate)

    def read_fields(self, input):
        self.count = input.read_vlong()
        self.coordinates = [input.read_double() for _ in range(input.read_vlong())]

    def __add__(self, other):
        pairs = zip(self.coordinates, other.coordinates, strict=True)
        return Point([a + b for a, b in pairs], self.count + other.count)


def parse(line):
    return [float(field) for field in line.split(",")]


def assign(offset, line, context):
    if line.strip():
        point = parse(line)
        distances = [math.dist(point, centroid) for centroid in context.conf["centroids"]]
        yield distances.index(min(distances)), Point(point)


def add(cluster, points):
    points = iter(points)
    yield cluster, sum(points, next(points))


def recentre(cluster, points):
    for _, total in add(cluster, points):
        yield cluster, [coordinate / total.count for coordinate in total.coordinates]


job = fastmr.Job(mapper=assign, combiner=add, reducer=recentre)


def kmeans(path, centroids, threshold=1e-4, max_rounds=50):
    with fastmr.Session():  # so that all rounds use the same workers
        for _ in range(max_rounds):
            means = dict(job.replace(conf={"centroids": centroids}).run(path))
            before = centroids
            centroids = [means.get(cluster, old) for cluster, old in enumerate(before)]
            if max(map(math.dist, before, centroids, strict=True)) <= threshold:
                break
    return centroids


if __name__ == "__main__":
    path, k = sys.argv[1], int(sys.argv[2])
    with open(path) as lines:
        first = [parse(next(lines)) for _ in range(k)]
    for centroid in kmeans(path, first):
        print(*centroid, sep=",")
