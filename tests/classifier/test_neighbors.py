"""Every search backend gives the results of the reference implementation."""

import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest

from knngui.classifier import KNNClassifier
from knngui.classifier.metrics import MetricSpace
from knngui.classifier.neighbors import backend_selection, deduplication, dispatcher, tiled_backends
from knngui.classifier.neighbors.backend_selection import BackendSelector
from knngui.classifier.neighbors.backends import brute_force, bucket_search, tiled_search
from knngui.classifier.neighbors.backends.kd_tree import KDTreeSearch
from knngui.classifier.neighbors.backends.scorers import direct_product, euclidean_bfloat16
from knngui.classifier.neighbors.point_set import PointSet
from knngui.progress import ignore_progress
from tests.classifier.data_factories import (
    MATRIX_FACTORIES,
    METRIC_SETTINGS,
    create_duplicates,
    create_normal,
    create_outliers,
    create_problem,
    create_sparse,
    create_tenths,
)
from tests.classifier.reference import (
    ReferenceClassifier,
    assert_explanation_matches,
    assert_votes_match,
)

BACKENDS = {
    "exact-scan": lambda selector: selector._exact_scan,
    "direct-scan": lambda selector: selector._direct_scan or selector._exact_scan,
    "direct-scan-in-chunks": lambda selector: selector._direct_scan or selector._exact_scan,
    "all-points": lambda selector: brute_force.AllPointsSearch(len(selector._points)),
    "kd-tree": lambda selector: (
        selector._tiled_search if selector._has_missing else selector._get_kd_tree(ignore_progress)
    ),
    "buckets": lambda selector: (
        selector._tiled_search
        if selector._has_missing or selector._rows.space.metric.power != 2
        else selector._bucket_search
    ),
    "single-tile": lambda selector: selector._tiled_search,
    "many-tiles": lambda selector: selector._tiled_search,
}


def force_backend(monkeypatch, backend):
    """Use `backend` for searches of every size, wherever it applies."""
    if backend == "many-tiles":
        shape = tiled_search.TileShape(3, 8, 4, 1.0)
        monkeypatch.setattr(tiled_search, "MAX_SINGLE_TILE_POINTS_PER_NEIGHBOR", 0)
        monkeypatch.setattr(tiled_backends, "TileShape", lambda *_, **__: shape)
    if backend == "buckets":
        monkeypatch.setattr(bucket_search, "MAX_BUCKET_SIZE", 30)
    if backend == "direct-scan-in-chunks":
        monkeypatch.setattr(brute_force, "SCORES_PER_CHUNK", 1)
        monkeypatch.setattr(brute_force, "MIN_POINTS_PER_NEIGHBOR", 3)
    monkeypatch.setattr(tiled_backends, "MIN_PARTITIONED_PAIR_COUNT", 0)
    monkeypatch.setattr(direct_product, "MIN_ROUNDED_PRODUCT_COUNT", 0)
    select_by_cost = BackendSelector.select_backend

    def select_backend(selector, query_count, k, progress):
        if not selector.feature_mask.any() or len(selector._points) <= k:
            return select_by_cost(selector, query_count, k, progress)
        return selector._points, BACKENDS[backend](selector)

    monkeypatch.setattr(BackendSelector, "select_backend", select_backend)


def create_seed(*parts):
    return zlib.crc32(" ".join(getattr(part, "__name__", str(part)) for part in parts).encode())


def assert_problem_matches(seed, create_matrix, metric_settings, backend):
    is_restricted = backend.startswith(("kd-tree", "direct-scan", "buckets"))
    X, y, queries, settings = create_problem(
        seed,
        create_matrix,
        metric_settings,
        row_count=[40, 300][seed % 2],
        query_count=10,
        feature_count=[1, 2, 3, 6, 20][seed // 2 % 5],
        category_sizes=(3, 50) if not is_restricted else (3,) if backend == "kd-tree" else (),
        has_missing_queries=not is_restricted,
    )
    model = KNNClassifier(4, **settings).fit(X, y)
    reference = ReferenceClassifier(X, y, **settings)
    assert model.scaling_ == reference.scaling
    assert_votes_match(model, reference, queries, [1, 6])
    assert_votes_match(model, reference, queries, [4])
    assert_votes_match(model, reference, X[:5], [4], np.arange(5))
    assert_explanation_matches(model, reference, queries[0])
    assert_explanation_matches(model, reference, X[3], 3)


@pytest.mark.parametrize("create_matrix", MATRIX_FACTORIES)
@pytest.mark.parametrize("backend", BACKENDS)
def test_backend_matches_reference(monkeypatch, backend, create_matrix):
    force_backend(monkeypatch, backend)
    all_settings = METRIC_SETTINGS
    if backend.startswith("direct-scan"):
        all_settings = [METRIC_SETTINGS[index] for index in (0, 1, 3)]
    if backend == "buckets":
        all_settings = [METRIC_SETTINGS[0], METRIC_SETTINGS[3], METRIC_SETTINGS[0] | {"p": 2}]
    for metric_settings, attempt in product(all_settings, range(2)):
        seed = create_seed(backend, create_matrix, metric_settings, attempt)
        assert_problem_matches(seed, create_matrix, metric_settings, backend)


@pytest.mark.parametrize("metric_settings", METRIC_SETTINGS, ids=str)
@pytest.mark.parametrize("create_matrix", MATRIX_FACTORIES)
@pytest.mark.parametrize("backend", ["single-tile", None])
def test_search_matches_reference_on_long_table(
    monkeypatch, backend, create_matrix, metric_settings
):
    monkeypatch.setattr(tiled_search, "MAX_BUFFERED_PAIRS", 5000)  # Ties overflow the buffer.
    if backend:
        force_backend(monkeypatch, backend)
    seed = create_seed(backend, create_matrix, metric_settings)
    X, y, queries, settings = create_problem(
        seed, create_matrix, metric_settings, row_count=9001, query_count=8, feature_count=5
    )
    model = KNNClassifier(**settings).fit(X, y)
    assert_votes_match(model, ReferenceClassifier(X, y, **settings), queries, [[5, 70][seed % 2]])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("create_matrix", MATRIX_FACTORIES)
@pytest.mark.parametrize("backend", ["single-tile", "direct-scan"])
def test_search_matches_reference_on_wide_table(monkeypatch, backend, create_matrix, metric):
    force_backend(monkeypatch, backend)
    monkeypatch.setattr(tiled_backends, "MIN_BFLOAT16_POINT_COUNT", 0)
    monkeypatch.setattr(euclidean_bfloat16, "is_faster_than_float32", lambda dimension: True)
    rng = np.random.default_rng(create_seed(create_matrix))
    X, queries = np.split(create_matrix(rng, (712, 110)), [700])
    queries[::4] *= 1.37 if create_matrix is not create_outliers else 1
    y = rng.integers(0, 3, 700)
    model = KNNClassifier(metric=metric, scaling="none").fit(X, y)
    assert_votes_match(model, ReferenceClassifier(X, y, metric, scaling="none"), queries, [5])


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("separation", [6, 1e7])
def test_partitioned_search_matches_reference_between_clusters(monkeypatch, metric, separation):
    force_backend(monkeypatch, "single-tile")
    rng = np.random.default_rng(0)
    centers = rng.normal(0, separation, (5, 24))
    clusters = np.append([4] * 90, rng.integers(0, 4, 6000))
    X = centers[clusters] + rng.normal(size=(len(clusters), 24))
    y = rng.integers(0, 3, len(clusters))
    fractions = np.linspace(-0.5, 1, 16)[:, None]
    queries = np.vstack([X[80:100] + 0.1, X[0] * fractions + X[-1] * (1 - fractions)])
    model = KNNClassifier(metric=metric, scaling="none").fit(X, y)
    for k in (5, 100):
        assert_votes_match(model, ReferenceClassifier(X, y, metric, scaling="none"), queries, [k])


@pytest.mark.parametrize("metric_settings", METRIC_SETTINGS[:4], ids=str)
@pytest.mark.parametrize("backend", BACKENDS)
def test_search_matches_reference_for_duplicate_counts_near_k(
    monkeypatch, backend, metric_settings
):
    force_backend(monkeypatch, backend)
    rng = np.random.default_rng(0)
    points = np.vstack([np.zeros(6), rng.integers(0, 3, (59, 6))])
    X = rng.permutation(points.repeat(np.arange(60)[::-1] % 8 + 1, axis=0))
    y = rng.integers(0, 3, len(X))
    model = KNNClassifier(**metric_settings).fit(X, y)
    reference = ReferenceClassifier(X, y, **metric_settings)
    assert_votes_match(model, reference, np.vstack([points, points + 0.25]), [2, 4])
    assert_votes_match(model, reference, X[:80], [4], np.arange(80))
    assert_votes_match(model, reference, X[:40], [4], np.arange(40), duplicate_mask=True)


@pytest.mark.parametrize("create_matrix", [create_tenths, create_duplicates, create_sparse])
@pytest.mark.parametrize("seed", range(12))
def test_vote_excludes_duplicate_groups(monkeypatch, create_matrix, seed):
    monkeypatch.setattr(dispatcher, "MAX_UNMERGED_GROUP_SIZE", [0, 200, 200][seed % 3])
    X, y, _, settings = create_problem(
        seed,
        create_matrix,
        METRIC_SETTINGS[seed % 4],
        row_count=150,
        query_count=0,
        feature_count=3,
    )
    X = np.vstack([X, X[:40], X[:10]])
    y = np.concatenate([y, y[:40], y[10:20]])
    model = KNNClassifier(3, **settings).fit(X, y)
    reference = ReferenceClassifier(X, y, **settings)
    rows = np.arange(25)
    assert_votes_match(model, reference, X[rows], [1, 6], rows, duplicate_mask=rows % 4 > 0)
    assert_explanation_matches(model, reference, X[2], 2, exclude_duplicates=True)


def test_vote_rejects_k_above_rows_outside_excluded_group():
    model = KNNClassifier(2).fit([[0], [0], [0], [1]], list("aabb"))
    with pytest.raises(ValueError, match=r"k=2 exceeds the number of training rows \(1 sample\)"):
        model.vote([[0]], excluded_row_indices=[0], exclude_duplicates=True)


@pytest.mark.parametrize("has_collisions", [False, True])
def test_group_identical_rows_is_exact(monkeypatch, has_collisions):
    if has_collisions:
        monkeypatch.setattr(deduplication, "hash_rows", lambda rows: np.zeros(len(rows), np.uint64))
    matrix = np.array([[0.0, np.nan], [1, 2], [-0.0, -np.nan], [2, 1], [1, 2], [0, 0]])
    groups = deduplication.group_identical_rows(matrix)
    members = sorted(rows.tolist() for rows in np.split(groups.order, groups.starts[1:]))
    assert members == [[0, 2], [1, 4], [3], [5]]


@pytest.fixture
def reranked_pair_counts(monkeypatch):
    compute_distances = MetricSpace.compute_candidate_distances
    pair_counts = []

    def count_pairs(space, queries, point_indices, has_missing):
        pair_counts.append(np.count_nonzero(point_indices >= 0))
        return compute_distances(space, queries, point_indices, has_missing)

    monkeypatch.setattr(MetricSpace, "compute_candidate_distances", count_pairs)
    return pair_counts


def test_search_does_not_rerank_every_row_for_zero_vector(reranked_pair_counts):
    X = (np.random.default_rng(0).random((3000, 100)) < 0.02) * 1.0
    model = KNNClassifier(metric="cosine").fit(X, X.any(axis=1))
    assert not model.predict(np.zeros((50, 100))).any()
    assert sum(reranked_pair_counts) == 50


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_predict_skips_exact_distances_if_scores_decide_vote(reranked_pair_counts, metric):
    rng = np.random.default_rng(0)
    X, queries = np.split(rng.normal(size=(160, 3000)), [120])
    y = rng.integers(0, 3, 120)
    model = KNNClassifier(6, metric=metric).fit(X, y)
    labels = model.predict(queries)
    assert sum(reranked_pair_counts) < len(queries)
    assert labels.tolist() == [model.explain(query).label for query in queries]


def test_search_matches_reference_for_common_and_rare_missing_patterns(monkeypatch):
    monkeypatch.setattr(dispatcher, "MIN_PATTERN_QUERY_COUNT", 10)
    X, y, queries, settings = create_problem(
        0, create_normal, METRIC_SETTINGS[0], row_count=2000, query_count=150, feature_count=4
    )
    queries[np.random.default_rng(0).random(queries.shape) < 0.2] = np.nan
    model = KNNClassifier(**settings).fit(X, y)
    assert_votes_match(model, ReferenceClassifier(X, y, **settings), queries, [5])


@pytest.mark.parametrize("seed", range(30))
def test_selected_backend_matches_exhaustive_search_on_random_shape(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    shape = [np.inf]
    while np.prod(shape) > 4e6:
        shape = np.exp(rng.uniform(np.log([14, 1, 1]), np.log([3000, 2000, 1500]))).astype(int)
    row_count, feature_count, query_count = shape
    create_matrix = MATRIX_FACTORIES[seed % len(MATRIX_FACTORIES)]
    matrix = create_matrix(rng, (row_count + query_count, feature_count)) + rng.choice([0, 0, 8])
    if create_matrix is not create_outliers:
        matrix[-1] *= rng.choice([1, 1e-30, 1e20])
    X, queries = np.split(matrix, [row_count])
    y = rng.integers(0, rng.choice([2, 3, 30]), row_count)
    model = KNNClassifier(
        k=int(rng.integers(1, min(40, row_count) + 1)),
        metric=["euclidean", "manhattan", "cosine"][seed % 3],
        scaling=str(rng.choice(["none", "none", "range", "rank"])),
    )
    actual = model.fit(X, y).vote(queries)
    backend = brute_force.AllPointsSearch(row_count)
    monkeypatch.setattr(BackendSelector, "select_backend", lambda self, *_: (self._rows, backend))
    expected = model.fit(X, y).vote(queries)
    for name in ("winners", "share", "voters", "ties"):
        np.testing.assert_array_equal(getattr(actual, name), getattr(expected, name))


@pytest.mark.parametrize("feature_count", [7, 600])
def test_direct_manhattan_scores_match_reference_for_many_queries(monkeypatch, feature_count):
    force_backend(monkeypatch, "direct-scan")
    rng = np.random.default_rng(0)
    X, queries = np.split(rng.normal(5, 1, (350, feature_count)), [50])
    y = rng.integers(0, 3, 50)
    distances = np.abs(queries[:, None] - X).sum(axis=2)
    monkeypatch.setattr(brute_force, "get_worker_count", lambda: 1)
    _, rows = KNNClassifier(4, "manhattan", scaling="none").fit(X, y).kneighbors(queries)
    np.testing.assert_array_equal(rows, distances.argsort()[:, :4])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("unit", [1e-45, 1e-6, 1, 1e4, 1e45])
@pytest.mark.parametrize("query_count", [2, 5, 23, 25])
def test_direct_scan_matches_reference_for_scaled_wide_rows(monkeypatch, metric, unit, query_count):
    force_backend(monkeypatch, "direct-scan")
    rng = np.random.default_rng(create_seed(metric, unit, query_count))
    matrix = rng.normal(size=(60 + query_count, 1100))
    matrix[30:60] = matrix[:30] + 1e-7 * matrix[30:60]  # float32 cannot rank these pairs.
    X, queries = np.split(matrix * rng.uniform(0.5, 20, 1100) * unit, [60])
    y = rng.integers(0, 3, 60)
    settings = {"metric": metric, "scaling": "zscore"}
    model = KNNClassifier(**settings).fit(X, y)
    assert_votes_match(model, ReferenceClassifier(X, y, **settings), queries, [3])


def test_threads_that_share_classifier_build_one_tree(monkeypatch):
    trees = []

    def create_tree_slowly(*arguments):
        time.sleep(0.2)
        trees.append(KDTreeSearch(*arguments))
        return trees[-1]

    monkeypatch.setattr(backend_selection, "KDTreeSearch", create_tree_slowly)
    X = np.random.default_rng(0).normal(size=(60_000, 2))
    y = np.arange(len(X)) % 3
    with ThreadPoolExecutor(3) as pool:
        labels = list(pool.map(KNNClassifier(1).fit(X, y).predict, np.split(X, 3)))
    assert len(trees) == 1
    np.testing.assert_array_equal(np.concatenate(labels), y)


def test_selector_rejects_kd_tree_for_many_categories_with_duplicate_rows():
    X = np.random.default_rng(0).integers(0, 4, (20_000, 7))
    model = KNNClassifier(metric="manhattan", categorical=range(7)).fit(X, X[:, 0])
    rows = PointSet(model._model.index.space)
    assert not BackendSelector(rows, np.ones(7, dtype=bool), has_missing=False)._suits_tree


@pytest.mark.parametrize("create_matrix", MATRIX_FACTORIES)
def test_bucket_search_matches_tiled_search_on_large_table(monkeypatch, create_matrix):
    rng = np.random.default_rng(0)
    X, queries = np.split(create_matrix(rng, (9301, 6)), [9001])
    model = KNNClassifier(7, scaling="none")
    results = []
    for name in ("_bucket_search", "_tiled_search"):
        monkeypatch.setattr(
            BackendSelector,
            "select_backend",
            lambda self, *_, name=name: (self._rows, getattr(self, name)),
        )
        model.fit(X, np.arange(9001) % 3)
        results.append([*model.kneighbors(queries), model.predict_proba(queries)])
    for actual, expected in zip(*results, strict=True):
        np.testing.assert_array_equal(actual, expected)
