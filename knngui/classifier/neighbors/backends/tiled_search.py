"""Brute force in low precision: scores all pairs in tiles, and keeps those within the error bound.

The coarsest and fastest scorer runs first. If it leaves too many candidates, as float32 does for
tight clusters far apart, the batch is scored again by a more precise one.
"""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from knngui.array_types import FloatArray, IndexArray
from knngui.classifier.neighbors.backends.candidate_buffer import CandidateBuffer
from knngui.classifier.neighbors.backends.candidate_selection import (
    CandidateLists,
    create_batches,
    select_candidates,
)
from knngui.classifier.neighbors.backends.protocol import (
    MAX_JOB_NANOSECONDS,
    CandidateBatch,
    TileScorer,
    TileScores,
    split_indices,
)
from knngui.parallel import get_worker_count, limit_blas_threads, raise_if_cancelled

MAX_BUFFERED_PAIRS = 1 << 20

MAX_SINGLE_TILE_POINTS_PER_NEIGHBOR = 50
"""With no more points than this for each neighbor, nearly every group would be expanded."""


class TileShape(NamedTuple):
    """The tile that suits a scorer, and its approximate time for one pair."""

    group_size: int
    group_count: int
    query_count: int
    pair_nanoseconds: float


class TiledSearch:
    """Each of `scorer_factories`, from coarse to precise, stores the points in a given order."""

    def __init__(
        self,
        point_indices: IndexArray,
        scorer_factories: Sequence[Callable[[IndexArray], TileScorer]],
        shape: TileShape,
    ) -> None:
        self._order = point_indices[_compute_strided_order(len(point_indices))]
        self._scorer_factories = scorer_factories
        self._shape = shape
        self._scorers = [scorer_factories[0](self._order)]
        self._first_level = 0
        self._lock = threading.Lock()

    def partition_queries(self, queries: FloatArray, k: int) -> list[IndexArray]:
        shape = self._shape
        query_nanoseconds = len(self._order) * shape.pair_nanoseconds
        # If the points do not fill a tile, more queries can.
        fill_factor = min(8, max(1, shape.group_size * shape.group_count // len(self._order)))
        # A longer job packs the points less often, but can be cancelled only between its tiles.
        tile_pair_count = shape.group_size * shape.group_count * shape.query_count
        is_tile_short = tile_pair_count * shape.pair_nanoseconds < MAX_JOB_NANOSECONDS
        job_factor = 5 if is_tile_short and not self._is_single_tile(k) else 2
        size = min(
            shape.query_count * fill_factor,
            (1 << 17) // k,
            max(shape.query_count // 16, job_factor * MAX_JOB_NANOSECONDS // query_nanoseconds),
        )
        job_count = math.ceil(len(queries) / max(1, size))
        if len(queries) * (query_nanoseconds + 100 * k) > MAX_JOB_NANOSECONDS / 50:
            job_count += -job_count % get_worker_count()
        return split_indices(np.arange(len(queries)), math.ceil(len(queries) / job_count))

    def find_candidates(self, queries: FloatArray, k: int) -> Iterator[CandidateBatch]:
        # Reranking more candidates than this would take longer than scoring again.
        max_pair_count = len(queries) * (20 * k + 100 + len(self._order) // 300)
        max_pair_count = min(max_pair_count, 4 * MAX_BUFFERED_PAIRS)
        last_level = len(self._scorer_factories) - 1
        for level in range(self._first_level, last_level):
            if lists := self._filter_candidates(queries, k, level, max_pair_count):
                return create_batches(lists, k)
            if level < last_level - 1:  # A 16-bit scorer that failed once will fail again.
                self._first_level = level + 1
        return self._find_precise_candidates(queries, k)

    def _find_precise_candidates(self, queries: FloatArray, k: int) -> Iterator[CandidateBatch]:
        max_pair_count = MAX_BUFFERED_PAIRS if len(queries) > 1 else math.inf
        last_level = len(self._scorer_factories) - 1
        if lists := self._filter_candidates(queries, k, last_level, max_pair_count):
            yield from create_batches(lists, k)
            return
        for half in np.array_split(np.arange(len(queries)), 2):  # There are too many ties.
            for batch in self._find_precise_candidates(queries[half], k):
                yield batch._replace(query_indices=half[batch.query_indices])

    def _filter_candidates(
        self, queries: FloatArray, k: int, level: int, max_pair_count: float
    ) -> CandidateLists | None:
        """Return the candidates by the scorer of `level`, or None if over `max_pair_count`."""
        with self._lock:
            if level == len(self._scorers):
                self._scorers.append(self._scorer_factories[level](self._order))
        with limit_blas_threads(), np.errstate(over="ignore"):
            np.setbufsize(256)  # Otherwise numpy copies what it broadcasts. errstate restores it.
            scores = self._scorers[level].prepare_queries(queries)
            if self._is_single_tile(k):
                lists = self._filter_single_tile(scores, k)
                if len(lists.point_indices) > max_pair_count:
                    return None
            else:
                buffer = CandidateBuffer(scores.compute_thresholds, k)
                for start, group_size, group_count in self._iterate_tiles(len(queries), k):
                    raise_if_cancelled()
                    buffer.add_tile(start, scores.compute_tile(start, group_size, group_count))
                    is_full = buffer.pair_count > max_pair_count
                    if is_full and buffer.prune_pairs() > max_pair_count / 2:
                        return None
                lists = buffer.collect_candidates()
        return lists._replace(point_indices=self._order[lists.point_indices])

    def _is_single_tile(self, k: int) -> bool:
        return len(self._order) <= MAX_SINGLE_TILE_POINTS_PER_NEIGHBOR * max(k, 8)

    def _filter_single_tile(self, scores: TileScores, k: int) -> CandidateLists:
        matrix = np.ascontiguousarray(scores.compute_tile(0, 1, len(self._order))[0].T)
        return select_candidates(matrix, scores.compute_thresholds, k)

    def _iterate_tiles(self, query_count: int, k: int) -> Iterator[tuple[int, int, int]]:
        """Yield the start, group size and group count of each tile."""
        shape = self._shape
        tile_point_count = min(shape.group_size * shape.group_count, len(self._order))
        # The k nearest should rarely share a group, and few queries leave room for more groups.
        group_count = max(min(shape.group_count, tile_point_count // 8), 3 * k)
        group_size = max(2, tile_point_count // group_count)
        group_count *= max(1, min(32, shape.query_count // query_count))
        start = 0
        while remaining_count := len(self._order) - start:
            group_count = min(group_count, remaining_count)
            group_size = min(group_size, remaining_count // group_count)
            yield start, group_size, group_count
            start += group_size * group_count


def _compute_strided_order(count: int) -> IndexArray:
    """Return a permutation whose every range is a fair sample, even of a table sorted by class."""
    stride = int(count * 0.381966) + 1
    while math.gcd(stride, count) != 1:
        stride += 1
    return np.arange(count) * stride % count
