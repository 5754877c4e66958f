# Float32 scores of a tile of points against many centroids: a small matrix product.
# A tile has a point in each lane, so that finding the least score needs no shuffle.
from cython cimport floating
from libc.stdint cimport uint32_t

from fastmr._ext.kmeans.floatvec cimport (
    LANES, REGISTERS, add_product, doubles, fetch_ahead, floats, greater, lesser, narrow, spread,
    where_less, widen, zip_high, zip_low
)


cdef enum:
    CACHE_LINE = 64
    VECTORS = 4
    TILE = VECTORS * LANES  # points
    GROUP = REGISTERS // 8  # centroids scored at once: their sums fill half of the registers


# One number for each point of a tile.
cdef struct Row:
    floats a, b, c, d


# For each lane, the two least scores so far, and the centroid that has the least.
cdef struct Ranking:
    floats best, second, label


# The points of the next tile, which are fetched from memory while this one is scored.
cdef struct Upcoming:
    const char* points
    size_t point_bytes
    const uint32_t* chosen
    size_t fetched


cdef inline void fetch_until(Upcoming* upcoming, size_t count) noexcept nogil:
    cdef const char* point
    cdef size_t line
    while upcoming.fetched < count:
        point = upcoming.points + upcoming.chosen[upcoming.fetched] * upcoming.point_bytes
        for line in range(upcoming.point_bytes // CACHE_LINE + 1):
            fetch_ahead(point + line * CACHE_LINE)
        upcoming.fetched += 1


cdef inline void transpose(floats* square, floats* spare) noexcept nogil:
    """Zipping the two halves of the rows, log2(LANES) times over, transposes them."""
    zip_rows(square, spare)
    zip_rows(spare, square)
    if LANES > 4:
        zip_rows(square, spare)
    if LANES > 8:
        zip_rows(spare, square)


cdef inline void zip_rows(const floats* source, floats* target) noexcept nogil:
    cdef int row
    for row in range(LANES // 2):
        target[2 * row] = zip_low(source[row], source[row + LANES // 2])
        target[2 * row + 1] = zip_high(source[row], source[row + LANES // 2])


cdef inline doubles load_doubles(const floating* source) noexcept nogil:
    if floating is float:
        return widen((<const floats*>source)[0])
    else:
        return (<const doubles*>source)[0]


cdef inline void fill_tile(const floating* points, size_t width, const uint32_t* chosen,
                           const double* origin, double scale, Row* tile) noexcept nogil:
    """tile[axis] = (points[chosen, axis] - origin[axis]) * scale"""
    cdef floats[LANES] square, spare
    cdef const floats* columns = &spare[0] if LANES == 8 else &square[0]
    cdef size_t axis = 0
    cdef int vector, lane
    for vector in range(VECTORS if width >= LANES else 0):
        axis = 0
        while axis + LANES <= width:
            for lane in range(LANES):
                square[lane] = narrow(scale * (
                    load_doubles(points + chosen[vector * LANES + lane] * width + axis)
                    - load_doubles(origin + axis)
                ))
            transpose(square, spare)
            for lane in range(LANES):
                (<floats*>&tile[axis + lane])[vector] = columns[lane]
            axis += LANES
    while axis < width:
        for lane in range(TILE):
            (<float*>&tile[axis])[lane] = scale * (
                points[chosen[lane] * width + axis] - origin[axis]
            )
        axis += 1


cdef inline Row row_of(float number) noexcept nogil:
    return Row(spread(number), spread(number), spread(number), spread(number))


cdef inline void add_products(Row* sums, const Row* left, Row right) noexcept nogil:
    sums.a = add_product(sums.a, left.a, right.a)
    sums.b = add_product(sums.b, left.b, right.b)
    sums.c = add_product(sums.c, left.c, right.c)
    sums.d = add_product(sums.d, left.d, right.d)


cdef inline void score_group(const Row* tile, size_t width, const float* weights,
                             Row* scores) noexcept nogil:
    """`weights` has, for GROUP centroids side by side, |c|^2 and then -2c for each axis."""
    cdef Row first = row_of(weights[0]), second = row_of(weights[1]), third, fourth
    cdef size_t axis
    third, fourth = row_of(weights[GROUP - 2]), row_of(weights[GROUP - 1])
    for axis in range(width):
        weights += GROUP
        add_products(&first, &tile[axis], row_of(weights[0]))
        add_products(&second, &tile[axis], row_of(weights[1]))
        if GROUP == 4:
            add_products(&third, &tile[axis], row_of(weights[2]))
            add_products(&fourth, &tile[axis], row_of(weights[3]))
    store_row(&scores[0], &first)
    store_row(&scores[1], &second)
    if GROUP == 4:
        store_row(&scores[2], &third)
        store_row(&scores[3], &fourth)


cdef inline void store_row(Row* target, const Row* row) noexcept nogil:
    # Field by field, or the compiler would keep the row in memory all along.
    target.a, target.b, target.c, target.d = row.a, row.b, row.c, row.d


cdef inline void rank(Ranking* ranking, floats score, floats label) noexcept nogil:
    ranking.label = where_less(score, ranking.best, label, ranking.label)
    ranking.second = lesser(ranking.second, greater(ranking.best, score))
    ranking.best = lesser(ranking.best, score)


cdef inline void rank_rows(Ranking* rankings, const Row* scores, size_t start,
                           size_t end) noexcept nogil:
    cdef Ranking a = rankings[0], b = rankings[1], c = rankings[2], d = rankings[3]
    cdef floats label = spread(start)
    cdef size_t centroid
    for centroid in range(start, end):
        rank(&a, scores[centroid].a, label)
        rank(&b, scores[centroid].b, label)
        rank(&c, scores[centroid].c, label)
        rank(&d, scores[centroid].d, label)
        label += spread(1)
    rankings[0], rankings[1], rankings[2], rankings[3] = a, b, c, d
