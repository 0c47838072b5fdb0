import threading
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from knngui.classifier import KNNClassifier
from knngui.errors import CancelledError
from knngui.parallel import map_parallel, raise_if_cancelled


def get_blas_thread_counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_search_limits_blas_to_one_thread_and_restores_it():
    X = np.random.default_rng(0).normal(size=(6000, 40))
    model = KNNClassifier().fit(X, X[:, 0] > 0)
    thread_counts = []
    with threadpool_limits(2, "blas"):
        expected = get_blas_thread_counts()
        model.vote(X[:2000], progress=lambda _: thread_counts.append(min(get_blas_thread_counts())))
        assert get_blas_thread_counts() == expected
    assert set(thread_counts[1:-1]) == {1}  # The first and last calls are outside the search.


def test_map_parallel_keeps_order_and_reports_on_calling_thread():
    reports = []
    results = map_parallel(
        lambda item: item * 2,
        range(4),
        lambda fraction: reports.append((fraction, threading.current_thread())),
    )
    assert results == [0, 2, 4, 6]
    assert reports == [(count / 4, threading.current_thread()) for count in (1, 2, 3, 4)]


def test_map_parallel_runs_nested_call_on_same_thread():
    def get_nested_threads(_):
        threads = map_parallel(lambda _: threading.current_thread(), range(8))
        return set(threads) == {threading.current_thread()}

    assert all(map_parallel(get_nested_threads, range(4)))


def test_map_parallel_drops_pending_items_after_error():
    started_items = []

    def raise_error(item):
        started_items.append(item)
        raise CancelledError

    with pytest.raises(CancelledError):
        map_parallel(raise_error, range(10_000))
    assert len(started_items) < 10_000


@pytest.mark.parametrize("item_seconds", [[30], [30, 30], [0.02, 30], [30, 0.02]])
def test_map_parallel_ends_long_items_when_progress_raises(item_seconds):
    finished_items = []
    start = time.monotonic()

    def work(seconds):
        while time.monotonic() < start + seconds:
            raise_if_cancelled()
            time.sleep(0.001)
        finished_items.append(seconds)

    def cancel_later(_):
        if time.monotonic() > start + 0.1:
            raise CancelledError

    with pytest.raises(CancelledError):
        map_parallel(work, item_seconds, cancel_later)
    assert 30 not in finished_items


def test_map_parallel_raises_original_error_of_item_that_ends_others():
    def work(is_failing):
        if is_failing:
            raise KeyError("original")
        for _ in range(200):
            raise_if_cancelled()
            time.sleep(0.001)

    with pytest.raises(KeyError, match="original"):
        map_parallel(work, [False, True])
