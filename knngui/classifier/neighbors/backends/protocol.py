"""The interfaces of backends and scorers."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from knngui.array_types import AnyArray, FloatArray, IndexArray
from knngui.classifier.metrics import RELATIVE_TOLERANCE

TIE_RADIUS_FACTOR = 1 + 4 * RELATIVE_TOLERANCE
"""A backend searches this far beyond the k-th distance, to include the rows that tie with it."""

MAX_CANDIDATES_PER_BATCH = 1 << 18

MAX_JOB_NANOSECONDS = 100_000_000
"""A job that does not call `raise_if_cancelled` should take no longer than this."""

type FloatType = type[np.float32] | type[np.float64]

type ThresholdFunction = Callable[[FloatArray], FloatArray]
"""Given for each query a score that k points do not exceed, returns the highest score that one of
its k nearest points, or a point tied with them, can have. The excess of the result over the
argument must not shrink as the argument grows."""


class ApproximateScores(NamedTuple):
    """The scores of each query's candidates, and the threshold that selected them."""

    values: AnyArray
    """Shape (query_count, candidate_count), padded with inf."""
    thresholds: AnyArray
    """Shape (query_count,)."""

    def compute_margins(self, kth_scores: AnyArray, selection: IndexArray | slice) -> FloatArray:
        """Return the difference in score above which one point is strictly farther than another."""
        margins: FloatArray = self.thresholds[selection].astype(np.float64) - kth_scores
        return margins


class CandidateBatch(NamedTuple):
    query_indices: IndexArray
    point_indices: IndexArray
    """Shape (query_count, candidate_count), padded with -1."""
    scores: ApproximateScores | None = None
    """With scores, exactly k candidates are the k nearest, and no other point ties with them."""


class SearchBackend(Protocol):
    def partition_queries(self, queries: FloatArray, k: int) -> list[IndexArray]:
        """Split the indices of `queries` into jobs, each of which is short."""

    def find_candidates(self, queries: FloatArray, k: int) -> Iterator[CandidateBatch]:
        """Yield each query once, with its k nearest points, all that tie, and possibly others."""


class TileScores(Protocol):
    """A batch of queries, prepared for scoring against the points."""

    def compute_tile(self, start: int, group_size: int, group_count: int) -> AnyArray:
        """Score the points from `start` on, as (group_size, group_count, query_count).

        The next call may overwrite the result.
        """

    def compute_thresholds(self, kth_scores: FloatArray) -> FloatArray:
        """See `ThresholdFunction`."""


class TileScorer(Protocol):
    def prepare_queries(self, queries: FloatArray) -> TileScores: ...


def split_indices(indices: IndexArray, max_size: int) -> list[IndexArray]:
    """Split `indices` into batches of about equal length, at most `max_size`."""
    if len(indices) <= max_size:
        return [indices]
    return np.array_split(indices, -(-len(indices) // max(1, max_size)))
