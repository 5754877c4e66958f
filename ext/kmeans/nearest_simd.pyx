# distutils: extra_compile_args = -funroll-loops
"""Finds each point's nearest centroid, as float64 would, mostly without float64.

A point has a *margin*: a lower bound on how much nearer its centroid is than any other. Moving
the centroids wears it down (Hamerly's bounds, as one number). Only a point whose margin is gone
is scored again, in float32. Where rounding leaves that in doubt, float64 decides.
"""

cimport cython
from cython cimport floating
from libc.math cimport INFINITY, ldexp, sqrt
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcmp, memcpy, memset

from fastmr._ext.base.bits cimport unlikely
from fastmr._ext.base.memory cimport Arena
from fastmr._ext.base.arrays cimport View, view
from fastmr._ext.kmeans.exact cimport squared_distance
from fastmr._ext.kmeans.floatvec cimport floats, greater, root, spread
from fastmr._ext.kmeans.limbs cimport add_point
from fastmr._ext.kmeans.tiles cimport (
    CACHE_LINE, GROUP, TILE, VECTORS, Ranking, Row, Upcoming, add_products, fetch_until, fill_tile,
    rank_rows, row_of, score_group
)


cdef enum:
    STRETCH = 8192  # points whose margins are checked at a time
    RANKED_AT_ONCE = 32  # centroids, whose scores are then still in the first cache
    MEDIAN_OF = 32  # centroids at most

cdef float UNDERFLOW = ldexp(1, -100)  # more than all that float32 can lose near zero
cdef float ROUND_DOWN = 1 - ldexp(1, -22)
cdef double ROUND_UP = 1 + ldexp(1, -20)


# What scoring found for the points of a tile. Distances are squared and scaled.
cdef struct Verdict:
    float[TILE] label
    float[TILE] margin
    float[TILE] at_most  # the distance to the nearest centroid
    float[TILE] offset  # (score + offset) * shrink is at most the distance to that centroid


@cython.final
cdef class Clusters:
    """Assigns points to clusters, round after round, and keeps their sizes and exact sums.

    `sizes` (k) and `sums` (k, limbs, width) are updated in place, for the points that move.
    `scale` must bring every coordinate well within the range of float32.
    """

    cdef View sizes, sums, rounders
    cdef Arena weights, tile, scores, round_state
    cdef double* centroids
    cdef double* origin  # scores are most precise near it
    cdef float* wear  # for each cluster, the most that a margin has shrunk since the last round
    cdef size_t k, width, rounds
    cdef double scale
    cdef float error, shrink, grow

    def __cinit__(self, sizes, sums, rounders, size_t width, double scale):
        self.sizes, self.rounders = view(sizes, "lq"), view(rounders, "d")
        self.k, self.width, self.scale = self.sizes.rows, width, scale
        self.sums = view(sums, "d", self.k, self.rounders.rows * width)
        self.weights = Arena((self.k + GROUP) * (width + 1) * sizeof(float))
        self.scores = Arena((self.k + GROUP) * sizeof(Row))
        self.tile = Arena(width * sizeof(Row))
        self.round_state = Arena((self.k + 1) * width * sizeof(double) + self.k * sizeof(float))
        self.centroids = <double*>self.round_state.data
        self.origin = self.centroids + self.k * width
        self.wear = <float*>(self.origin + width)
        # With x and c measured from the origin, a score |c|^2 - 2x.c is off by at most
        # error * (|c|^2 + 2|x||c|), and |x|^2 by error * |x|^2. As |c| <= |x| + |x - c|,
        # together that is at most error * (6|x|^2 + 4|x - c|^2).
        self.error = 1.1 * (width + 16) * ldexp(1, -24)
        self.shrink, self.grow = 1 / (1 + 4 * self.error), 1 / (1 - 4 * self.error)

    def aim(self, centroids):
        """Start a round, in which all points must be assigned. False if no centroid has moved."""
        cdef View given = view(centroids, "d", self.k, self.width)
        cdef size_t centroid, axis, size = self.k * self.width * sizeof(double)
        if self.rounds and memcmp(self.centroids, given.data, size) == 0:
            return False
        with nogil:
            if self.rounds:
                self.measure_wear(<double*>given.data)
            memcpy(self.centroids, given.data, size)
            for axis in range(self.width):
                self.origin[axis] = self.median(axis)
            for centroid in range(self.k):
                self.weigh(centroid)
        self.rounds += 1
        return True

    def assign(self, points, labels, margins):
        """Bring the labels (int32) and margins (float32) of some points up to date."""
        cdef View rows = view(points, "fd", -1, self.width)
        cdef View held_labels = view(labels, "i", rows.rows)
        cdef View held_margins = view(margins, "f", rows.rows)
        cdef size_t start = 0, count
        cdef int32_t* label
        cdef float* margin
        if not self.rounds:
            raise RuntimeError("aim comes before assign")
        with nogil:
            while start < rows.rows:
                count = min(<size_t>STRETCH, rows.rows - start)
                label = <int32_t*>held_labels.data + start
                margin = <float*>held_margins.data + start
                if rows.is_narrow:
                    update(self, <float*>rows.data + start * self.width, count, label, margin)
                else:
                    update(self, <double*>rows.data + start * self.width, count, label, margin)
                start += count

    cdef inline const double* centroid(self, size_t number) noexcept nogil:
        return self.centroids + number * self.width

    cdef inline float* weights_of(self, size_t centroid) noexcept nogil:
        return (<float*>self.weights.data + centroid // GROUP * GROUP * (self.width + 1)
                + centroid % GROUP)

    cdef void measure_wear(self, const double* centroids) noexcept nogil:
        """A margin loses at most its own centroid's move, and the longest of another."""
        cdef double* moves = <double*>self.scores.data  # which is free between rounds
        cdef double step, square, first = 0, second = 0
        cdef size_t centroid, axis
        for centroid in range(self.k):
            square = 0
            for axis in range(self.width):
                step = centroids[centroid * self.width + axis] - self.centroid(centroid)[axis]
                square += (step * self.scale) * (step * self.scale)
            moves[centroid] = sqrt(square)
            first, second = max(first, moves[centroid]), max(second, min(first, moves[centroid]))
        for centroid in range(self.k):
            step = second if moves[centroid] == first else first
            self.wear[centroid] = (moves[centroid] + step) * ROUND_UP

    cdef double median(self, size_t axis) noexcept nogil:
        """As the origin, so that one far centroid does not cost all others their precision."""
        cdef double[MEDIAN_OF] some
        cdef size_t step = self.k // MEDIAN_OF + 1, count = (self.k + step - 1) // step
        cdef size_t number, place
        cdef double coordinate
        for number in range(count):  # an insertion sort that has no branch to mispredict
            coordinate = self.centroid(number * step)[axis]
            for place in range(number):
                some[place], coordinate = min(some[place], coordinate), max(some[place], coordinate)
            some[number] = coordinate
        return some[count // 2]

    cdef void weigh(self, size_t centroid) noexcept nogil:
        cdef float* weights = self.weights_of(centroid)
        cdef double coordinate, square = 0
        cdef size_t axis
        for axis in range(self.width):
            coordinate = self.centroid(centroid)[axis] - self.origin[axis]
            coordinate *= self.scale
            weights[(axis + 1) * GROUP] = -2 * coordinate
            square += coordinate * coordinate
        weights[0] = square

    cdef size_t find_doubtful(self, size_t count, const int32_t* labels, float* margins,
                              uint32_t* doubtful) noexcept nogil:
        cdef size_t point, found = 0
        cdef float margin, round_down = ROUND_DOWN
        if self.rounds == 1:
            for point in range(count):
                doubtful[point] = point
            return count
        cdef const float* wear = self.wear
        for point in range(count):
            margin = margins[point] = (margins[point] - wear[labels[point]]) * round_down
            doubtful[found] = point
            found += not margin > 0
        return found

    cdef void score_tile(self, Ranking* rankings, Upcoming* upcoming) noexcept nogil:
        cdef Row* scores = <Row*>self.scores.data
        cdef size_t start, centroid = 0
        cdef int vector
        for vector in range(VECTORS):
            rankings[vector] = Ranking(spread(INFINITY), spread(INFINITY), spread(0))
        while centroid < self.k:
            start = centroid
            while centroid < min(start + RANKED_AT_ONCE, self.k):
                if upcoming.point_bytes >= CACHE_LINE:
                    fetch_until(upcoming, min((centroid + GROUP) * TILE // self.k, <size_t>TILE))
                score_group(<Row*>self.tile.data, self.width, self.weights_of(centroid),
                            scores + centroid)
                centroid += GROUP
            rank_rows(rankings, scores, start, min(centroid, self.k))

    cdef void judge_tile(self, Verdict* verdict, Upcoming* upcoming) noexcept nogil:
        cdef const Row* tile = <Row*>self.tile.data
        cdef Ranking[VECTORS] rankings
        cdef Row squares = row_of(0)
        cdef floats square, slack, at_most, at_least
        cdef size_t axis
        cdef int vector
        for axis in range(self.width):
            add_products(&squares, &tile[axis], tile[axis])
        self.score_tile(rankings, upcoming)
        for vector in range(VECTORS):
            square = (<floats*>&squares)[vector]
            slack = spread(6 * self.error) * square + spread(UNDERFLOW)
            at_most = (rankings[vector].best + (square + slack)) * self.grow
            at_least = (rankings[vector].second + (square - slack)) * self.shrink
            (<floats*>verdict.label)[vector] = rankings[vector].label
            (<floats*>verdict.margin)[vector] = root(greater(at_least, spread(0))) - root(at_most)
            (<floats*>verdict.at_most)[vector] = at_most
            (<floats*>verdict.offset)[vector] = square - slack


cdef void update(Clusters clusters, const floating* points, size_t count, int32_t* labels,
                 float* margins) noexcept nogil:
    cdef uint32_t[STRETCH + 2 * TILE] doubtful
    cdef Verdict verdict
    cdef Upcoming upcoming
    cdef size_t found = clusters.find_doubtful(count, labels, margins, doubtful)
    cdef size_t lane, point, start = 0, width = clusters.width
    cdef bint is_first = clusters.rounds == 1
    cdef int32_t label
    memset(&doubtful[found], 0, 2 * TILE * sizeof(uint32_t))  # any point will do to pad the tiles
    while start < found:
        fill_tile(points, width, &doubtful[start], clusters.origin, clusters.scale,
                  <Row*>clusters.tile.data)
        upcoming = Upcoming(<char*>points, width * sizeof(floating), &doubtful[start + TILE], 0)
        clusters.judge_tile(&verdict, &upcoming)
        for lane in range(min(<size_t>TILE, found - start)):
            point, label = doubtful[start + lane], <int32_t>verdict.label[lane]
            margins[point] = verdict.margin[lane]
            if unlikely(not verdict.margin[lane] > 0):
                label = settle(clusters, points + point * width, &verdict, lane)
            if is_first or label != labels[point]:
                if not is_first:
                    count_point(clusters, points + point * width, labels[point], -1)
                count_point(clusters, points + point * width, label, 1)
                labels[point] = label
        start += TILE


cdef int32_t settle(Clusters clusters, const floating* point, const Verdict* verdict,
                    size_t lane) noexcept nogil:
    """The nearest in float64, of the centroids that the scores do not rule out."""
    cdef const float* scores = <float*>clusters.scores.data + lane
    cdef double distance, least = INFINITY
    cdef size_t centroid, nearest = 0
    for centroid in range(clusters.k):
        if unlikely((scores[centroid * TILE] + verdict.offset[lane]) * clusters.shrink
                    <= verdict.at_most[lane]):
            distance = squared_distance(point, clusters.centroid(centroid), clusters.width)
            if distance < least:
                least, nearest = distance, centroid
    return nearest


cdef inline void count_point(Clusters clusters, const floating* point, size_t label,
                             int sign) noexcept nogil:
    (<int64_t*>clusters.sizes.data)[label] += sign
    add_point(point, clusters.width, sign, <double*>clusters.rounders.data, clusters.rounders.rows,
              <double*>clusters.sums.data + label * clusters.sums.width)
