import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

import fastmr
from fastmr._ext.base.system import cpu_levels, load_simd
from fastmr.jobs.kmeans import passes
from tests.jobs.kmeans import oracle
from tests.jobs.kmeans.oracle import blobs


@pytest.fixture(params=cpu_levels(), scope="module")
def level(request):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("nearest", "measures"):
            patch.setattr(passes, name, load_simd(f"fastmr._ext.kmeans.{name}_simd", request.param))
        yield


@pytest.mark.parametrize(("folder", "case"), oracle.REFERENCE_CASES)
def test_reference_cases_match_round_by_round(folder, case):
    def run(rounds):
        start, threshold = oracle.first_centroids(case), case["threshold"]
        return fastmr.kmeans(folder / "input", init=start, max_iter=rounds, threshold=threshold)

    result = run(50)
    for number, expected in enumerate(case["iterations"]):
        assert result.rounds[number].sizes.tolist() == expected["sizes"]
        if all(expected["sizes"]):
            assert run(number + 1).centroids.tolist() == expected["exact_centroids"]
    assert result.converged and result.sizes.all()
    if case["converged"]:
        assert result.iterations == len(case["iterations"])
        hadoop = np.loadtxt(folder / "expected" / case["name"] / "result.txt", delimiter=",")
        assert np.abs(result.centroids - hadoop).max() < 2e-5


@pytest.mark.parametrize("shape", [(20_000, 2, 16), (4000, 33, 21), (1500, 150, 40)])
def test_equals_scikit_learn(level, shape):
    points = blobs(*shape, spread=3)
    start = points[: shape[2]].copy()
    start[-1] += 1000  # which empties a cluster
    theirs = KMeans(len(start), init=start, n_init=1, max_iter=25, tol=0).fit(points)
    ours = fastmr.kmeans(points, init=start, max_iter=25)
    assert np.abs(ours.centroids - theirs.cluster_centers_).max() < 1e-9
    assert np.array_equal(ours.labels, theirs.labels_)
    assert ours.inertia == pytest.approx(theirs.inertia_, rel=1e-12)
    assert ours.iterations == theirs.n_iter_


@pytest.mark.parametrize("k", [10, 50])
def test_equals_numpy_on_the_ties_of_digits(level, k):
    points = np.ascontiguousarray(load_digits().data)
    result = fastmr.kmeans(points, init=points[:k])
    assert np.array_equal(result.centroids, oracle.lloyd(points, points[:k], result.iterations))
    assert np.array_equal(result.labels, oracle.nearest(points, result.centroids))


@st.composite
def awkward_points(draw):
    random = np.random.default_rng(draw(st.integers(0, 1 << 30)))
    shape = draw(st.integers(1, 300)), draw(st.sampled_from([1, 2, 3, 7, 8, 17, 40, 131, 300]))
    points = random.integers(0, 3, shape) / 10 if draw(st.booleans()) else random.normal(size=shape)
    points += draw(st.sampled_from([0, 1e4, 1e9, 1e15])) * random.integers(1, 3, (shape[0], 1))
    points[random.integers(shape[0])] *= draw(st.sampled_from([1, 1e-30, 1e20]))
    if draw(st.booleans()):
        return (points * draw(st.sampled_from([1, 1e-40]))).astype(np.float32)
    return points * draw(st.sampled_from([1, 1e-310, 1e-160, 1e-100, 1e100]))


@settings(max_examples=120)
@given(awkward_points(), st.integers(1, 40), st.integers(0, 6))
def test_labels_are_those_of_float64_and_means_are_exact(level, points, k, rounds):
    start = points[:k]
    before, after = (fastmr.kmeans(points, init=start, max_iter=n) for n in (rounds, rounds + 1))
    distances = oracle.distances(points, before.centroids)
    assert np.array_equal(before.labels, distances.argmin(axis=1))
    assert before.inertia == pytest.approx(distances.min(axis=1).sum(), rel=1e-12, abs=0)
    if before.sizes.all():
        expected = oracle.exact_mean(points[before.labels == 0, :3])
        np.testing.assert_array_max_ulp(after.centroids[0, :3], np.array(expected), 1)


def test_a_huge_point_that_passes_through_a_cluster_leaves_no_trace():
    points = np.array([0.1, 0.2, 0.3, 1e18, 1.2e18])
    result = fastmr.kmeans(points, init=[0, 2.2e18])
    assert [each.sizes.tolist() for each in result.rounds[:2]] == [[4, 1], [3, 2]]
    assert result.centroids[:, 0].tolist() == [0.2, 1.1e18]


def test_the_default_stop_does_not_depend_on_scale():
    points = blobs(3000, 3, 5, spread=2)
    small, plain, large = (fastmr.kmeans(points * 2.0**power, 7) for power in (-80, 0, 80))
    assert small.iterations == plain.iterations == large.iterations > 5
    assert np.array_equal(small.centroids * 2.0**160, large.centroids)


def test_threshold_and_max_iter_stop_the_rounds():
    points = blobs(3000, 3, 5, spread=2)
    moves = [each.move for each in fastmr.kmeans(points, 7).rounds]
    stopped = fastmr.kmeans(points, 7, threshold=moves[4])
    assert stopped.converged
    assert stopped.iterations == 1 + next(n for n, move in enumerate(moves) if move <= moves[4])
    cut_short = fastmr.kmeans(points, 7, max_iter=2)
    assert (cut_short.iterations, cut_short.converged) == (2, False)


@pytest.mark.parametrize("init", ["k-means++", "random", [[5]] * 4])
def test_fewer_distinct_points_than_clusters(init):
    result = fastmr.kmeans([0.1] * 7 + [0.7] * 11, 4, init=init)
    assert result.converged and result.inertia == 0
    assert sorted(result.sizes) == [0, 0, 7, 11] and np.isfinite(result.centroids).all()
    assert result.notes == ["2 of the 4 clusters have no points"]


def test_seeding_on_a_sample_reaches_the_inertia_of_scikit_learn():
    points = blobs(30_000, 8, 30)
    ours = [fastmr.kmeans(points, 30, seed=seed, max_iter=10).inertia for seed in range(5)]
    theirs = [KMeans(30, random_state=seed, max_iter=10).fit(points).inertia_ for seed in range(5)]
    assert np.mean(ours) <= 1.01 * np.mean(theirs)


def test_seeding_finds_tiny_remote_clusters():
    points = blobs(200_000, 2, 3)
    points[[5, 70_000, 199_999]] = [[1e9, 0], [0, 1e4], [-1e4, 0]]
    for seed in range(3):
        assert sorted(fastmr.kmeans(points, 6, seed=seed, max_iter=0).sizes)[:3] == [1, 1, 1]


def test_seeding_sees_the_bulk_behind_many_outliers():
    points = np.zeros((10_000_000, 1), np.float32)
    points[::1000, 0] = np.random.default_rng(0).uniform(1e6, 2e6, 10_000)
    assert 0 in fastmr.kmeans(points, 40, max_iter=0, labels=False).centroids


def test_seeds_repeat_and_restarts_keep_the_best():
    points = blobs(2000, 4, 12)

    def inertia(**options):
        return fastmr.kmeans(points, 12, init="random", **options).inertia

    assert inertia() == inertia(seed=0) != inertia(seed=1)
    inertias = [inertia(restarts=restarts) for restarts in (1, 2, 4, 12)]
    assert inertias == sorted(inertias, reverse=True) and inertias[-1] < inertias[0]


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([[1, 2]], {"k": 2}, "k is 2, but there are only 1 points"),
        ([], {"k": 1}, "only 0 points"),
        ([[1, 2]], {}, "k, the number of clusters, is missing"),
        ([[1, 2]], {"k": 0}, "k should be a whole number"),
        ([[1, 2]], {"k": 1, "threshold": float("nan")}, "threshold should be"),
        ([[1, 2]], {"k": 1, "result_name": "../x"}, "cannot be the name"),
        ([[1, 2]], {"init": [[1, 2]], "restarts": 2}, "would all be alike"),
        ([[1, 2]], {"k": 1, "init": "kmeans++"}, "or random, and no input file matches"),
        ([[1, 2]], {"init": [[1, 2, 3]]}, "init has 1 centroids of 3 coordinates"),
        ([[1, 2]], {"init": [[1, np.inf]]}, "centroid 1 has inf as coordinate 2"),
        ([[1, 2], [np.nan, 1]], {"k": 1}, "point 2 has nan as coordinate 1"),
        ([[1, 2], [3, -1e200]], {"k": 1}, "point 2 has -1e\\+200 as coordinate 2"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 4), {"k": 1}, "point 2 has nan"),
        ([[1, 2], [3]], {"k": 1}, "expected rows of numbers"),
        (np.ones((2, 2), complex), {"k": 1}, "real numbers"),
        (np.ones((2, 2, 2)), {"k": 1}, "real numbers"),
    ],
)
def test_refusals(points, options, message):
    with pytest.raises(fastmr.FastmrError, match=message):
        fastmr.kmeans(points, **options)
