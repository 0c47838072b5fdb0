"""The classifier and its baselines as functions of (X, y, queries), and seeded data for them."""

from functools import partial

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from knngui.classifier import KNNClassifier
from tests.benchmarks.comparison import (
    Comparison,
    measure_best_time,
    measure_median_times,
    measure_peak_megabytes,
)

DEFAULT_K = 5


def create_data(row_count, feature_count, query_count, class_count=3):
    """Return X, y and queries: one Gaussian blob for each class, overlapping."""
    rng = np.random.default_rng(0)
    y = rng.integers(0, class_count, row_count + query_count)
    X = rng.normal(size=(len(y), feature_count))
    X += rng.normal(0, 0.3, (class_count, feature_count))[y]
    return X[:row_count], y[:row_count], X[row_count:]


def format_shape(shape):
    row_count, feature_count, query_count = shape
    noun = "query" if query_count == 1 else "queries"
    return f"{row_count:,} × {feature_count:,}, {query_count:,} {noun}"


def predict_with_knngui(X, y, queries, k=DEFAULT_K, **settings):
    return KNNClassifier(k, **settings).fit(X, y).predict(queries)


def predict_with_sklearn(X, y, queries, k=DEFAULT_K, n_jobs=-1, **settings):
    return KNeighborsClassifier(k, n_jobs=n_jobs, **settings).fit(X, y).predict(queries)


def predict_with_faiss(X, y, queries):
    import faiss

    index = faiss.IndexFlatL2(X.shape[1])
    index.add(X.astype(np.float32))
    return _count_majority(y, index.search(queries.astype(np.float32), DEFAULT_K)[1])


def predict_with_pykdtree(X, y, queries):
    from pykdtree.kdtree import KDTree

    return _count_majority(y, KDTree(X).query(queries, DEFAULT_K)[1])


def _count_majority(y, neighbor_indices):
    class_count = y.max() + 1
    query_count = len(neighbor_indices)
    bin_indices = y[neighbor_indices] + class_count * np.arange(query_count)[:, None]
    counts = np.bincount(bin_indices.ravel(), minlength=class_count * query_count)
    return counts.reshape(-1, class_count).argmax(axis=1)


class Benchmark:
    """Fit and predict on `data`, to be compared with baselines."""

    def __init__(self, name, data, k=DEFAULT_K, **settings):
        self.name = name
        self._data = data
        self._k = k
        self._settings = settings
        self._run = partial(predict_with_knngui, *data, k, **settings)
        X, y, queries = data
        model = KNNClassifier(k, **settings).fit(X, y)
        votes = model.vote(queries)
        self._is_scaled = model.scaling_ != "none"
        # Baselines break ties differently, so labels are compared only where there is none.
        self._untied_mask = (votes.ties == 0) & (votes.voters == k)
        self._peak_mb = measure_peak_megabytes(self._run)

    def compare_with(self, baseline_name, baseline, required, target=None, *, uses_float32=False):
        """Compare the best times. A baseline that `uses_float32` may differ on 0.1% of queries."""
        elapsed_seconds, labels = measure_best_time(self._run, max_runs=3, timeout_seconds=1)
        baseline_seconds, baseline_labels = measure_best_time(baseline, timeout_seconds=1.5)
        elapsed_seconds = min(elapsed_seconds, measure_best_time(self._run, max_runs=2)[0])
        differences = (labels != baseline_labels)[self._untied_mask]
        tolerance = 0.001 if uses_float32 else 0
        results_match = differences.mean() <= tolerance if len(differences) else None
        return Comparison(
            self.name,
            baseline_name,
            elapsed_seconds,
            baseline_seconds,
            required,
            target,
            peak_mb=self._peak_mb,
            results_match=results_match,
        )

    def compare_with_sklearn(self, required, target=None):
        """Compare the best times, with scikit-learn on all cores."""
        return self.compare_with("scikit-learn", self._create_sklearn_run(-1), required, target)

    def compare_medians_with_sklearn(self, required, target=None):
        """Compare the medians of alternating runs, with scikit-learn's better `n_jobs`."""
        # Each run follows one of the other library, so that neither starts with warmer caches.
        serial_run = self._create_sklearn_run(None)
        functions = [self._run, serial_run, self._run, self._create_sklearn_run(-1)]
        seconds, (labels, baseline_labels, *_) = measure_median_times(functions, timeout_seconds=2)
        # scikit-learn does not scale, so its labels are comparable only if `auto` did not either.
        is_equal = (labels == baseline_labels)[self._untied_mask].all()
        return Comparison(
            self.name,
            "scikit-learn",
            np.mean(seconds[::2]),
            min(seconds[1::2]),
            required,
            target,
            peak_mb=self._peak_mb,
            results_match=None if self._is_scaled else is_equal,
        )

    def _create_sklearn_run(self, n_jobs):
        settings = {name: value for name, value in self._settings.items() if name != "scaling"}
        return partial(predict_with_sklearn, *self._data, self._k, n_jobs, **settings)
