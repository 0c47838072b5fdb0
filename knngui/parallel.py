"""Thread-based parallelism. numpy, scipy and Arrow release the GIL, so processes are not needed."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from knngui.errors import CancelledError
from knngui.progress import ProgressCallback, ignore_progress

POLL_SECONDS = 0.05
"""A thread that waits for another checks for cancellation at this interval."""

_blas_limit_lock = threading.Lock()
_thread_state = threading.local()


def get_worker_count() -> int:
    """Return the number of threads that `map_parallel` uses: 1 inside another `map_parallel`."""
    return 1 if getattr(_thread_state, "is_worker", False) else os.process_cpu_count() or 1


def map_parallel[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    progress: ProgressCallback = ignore_progress,
) -> list[Result]:
    """Return `function(item)` for each item, in order, computed on all cores.

    `progress` is called on the calling thread. If it or `function` raises, the items that have
    not started are dropped, and the others end at their next `raise_if_cancelled`.
    """
    pending = list(enumerate(items))[::-1]
    item_count = len(pending)
    if item_count <= 1:
        with _add_cancellation_check(lambda: progress(0.0)):
            return [function(item) for _, item in pending]
    results: dict[int, Result] = {}
    errors: list[BaseException] = []
    reported_count = 0
    calling_thread = threading.current_thread()

    def report_progress() -> None:
        nonlocal reported_count
        while reported_count < len(results) and threading.current_thread() is calling_thread:
            reported_count += 1
            progress(reported_count / item_count)

    def check_cancellation() -> None:
        if errors:
            raise CancelledError
        if threading.current_thread() is calling_thread:
            progress(reported_count / item_count)

    def process_items(futures: Iterable[Future[None]] = ()) -> None:
        was_worker = getattr(_thread_state, "is_worker", False)
        _thread_state.is_worker = True
        try:
            with _add_cancellation_check(check_cancellation):
                while not errors:
                    try:
                        index, item = pending.pop()
                    except IndexError:
                        break
                    results[index] = function(item)
                    report_progress()
                for future in futures:
                    while not (future.cancel() or _wait_briefly(future)):
                        raise_if_cancelled()
        except BaseException as error:
            errors.append(error)
        finally:
            _thread_state.is_worker = was_worker

    helper_count = min(get_worker_count(), item_count) - 1
    futures = [_get_pool().submit(process_items) for _ in range(helper_count)]
    process_items(futures)
    if errors:
        wait([future for future in futures if not future.cancel()])
        raise errors[0]
    report_progress()
    return [results[index] for index in range(item_count)]


def raise_if_cancelled() -> None:
    """Let a long item of `map_parallel` end early."""
    for check in getattr(_thread_state, "cancellation_checks", ()):
        check()


@contextmanager
def _add_cancellation_check(check: Callable[[], None]) -> Iterator[None]:
    outer_checks = getattr(_thread_state, "cancellation_checks", ())
    _thread_state.cancellation_checks = (*outer_checks, check)
    try:
        yield
    finally:
        _thread_state.cancellation_checks = outer_checks


def _wait_briefly(future: Future[None]) -> bool:
    """Return True if `future` has finished."""
    with suppress(TimeoutError):
        future.result(POLL_SECONDS)
    return future.done()


def _get_pool() -> ThreadPoolExecutor:
    """Return the calling thread's own pool, which shares its priority and ends with it."""
    key = (os.getpid(), get_worker_count())  # A forked process has none of the pool's threads.
    if getattr(_thread_state, "pool_key", None) != key:
        _thread_state.pool = ThreadPoolExecutor(get_worker_count() - 1, "knngui")
        _thread_state.pool_key = key
    pool: ThreadPoolExecutor = _thread_state.pool
    return pool


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Run each matrix product on one core, which leaves the others to `map_parallel`.

    BLAS has one limit for the whole process, and threadpoolctl is not thread-safe. So only the
    first thread to enter sets and restores the limit: enter this before starting workers.
    """
    if not _blas_limit_lock.acquire(blocking=False):
        yield
        return
    thread_counts = {}
    try:
        # `ThreadpoolController.limit` does the same, but takes a twentieth of a small search.
        for library in _find_blas_libraries():
            thread_counts[library] = library.get_num_threads()
            library.set_num_threads(1)
        yield
    finally:
        for library, thread_count in thread_counts.items():
            library.set_num_threads(thread_count)
        _blas_limit_lock.release()


@cache
def _find_blas_libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers
