"""Backends that need no index, which suits few queries or few points."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from knngui.array_types import BoolArray, FloatArray, IndexArray
from knngui.classifier.array_utils import CACHE_VALUE_COUNT, map_batches
from knngui.classifier.metrics import MetricSpace
from knngui.classifier.neighbors.backends.candidate_selection import (
    CandidateLists,
    create_batches,
    merge_candidates,
    select_candidates,
)
from knngui.classifier.neighbors.backends.protocol import (
    MAX_CANDIDATES_PER_BATCH,
    MAX_JOB_NANOSECONDS,
    CandidateBatch,
    split_indices,
)
from knngui.classifier.neighbors.backends.scorers.direct import (
    PRECISIONS,
    DirectScorer,
    DirectScores,
    ExactScorer,
)
from knngui.classifier.neighbors.backends.scorers.direct_manhattan import DirectManhattanScorer
from knngui.classifier.neighbors.backends.scorers.direct_product import (
    DirectCosineScorer,
    DirectEuclideanScorer,
)
from knngui.parallel import get_worker_count

SCORES_PER_CHUNK = 8 * CACHE_VALUE_COUNT

MAX_PAIRS_PER_JOB = 1 << 23
"""Bounds the memory that a job needs if all of its pairs tie."""

MIN_POINTS_PER_NEIGHBOR = 64
"""A chunk has at least this many points for each of the k candidates that it must keep."""

MIN_PARALLEL_NANOSECONDS = 2_500_000


class BruteForceSearch:
    """Scores every pair of query and point, in the features of `feature_mask`."""

    def __init__(self, space: MetricSpace, feature_mask: BoolArray, *, is_exact: bool) -> None:
        self._space = space.select_features(feature_mask)
        self._feature_mask = None if feature_mask.all() else feature_mask
        self._scorers = [] if is_exact else _create_direct_scorers(self._space)
        value_nanoseconds = 10 if is_exact else 0.025 if space.metric.power == 2 else 0.5
        self._pair_nanoseconds = 3 + value_nanoseconds * self._space.points.shape[1]

    def partition_queries(self, queries: FloatArray, k: int) -> list[IndexArray]:
        point_count = len(self._space)
        query_nanoseconds = point_count * self._pair_nanoseconds + 50 * k
        size = min(
            max(256, SCORES_PER_CHUNK // point_count),
            MAX_CANDIDATES_PER_BATCH // k,
            MAX_PAIRS_PER_JOB // point_count,
            2 * MAX_JOB_NANOSECONDS // query_nanoseconds,
        )
        job_count = math.ceil(len(queries) / max(1, size))
        # A single job splits the points among the cores, which is better if they are the majority.
        is_long = len(queries) * query_nanoseconds > MIN_PARALLEL_NANOSECONDS
        if job_count > 1 or (is_long and len(queries) > point_count / 2):
            job_count += -job_count % get_worker_count()
        return split_indices(np.arange(len(queries)), math.ceil(len(queries) / job_count))

    def find_candidates(self, queries: FloatArray, k: int) -> Iterator[CandidateBatch]:
        if self._feature_mask is not None:
            queries = queries.compress(self._feature_mask, axis=1)
        # Reranking more candidates than this would take longer than scoring again.
        max_pair_count = len(queries) * (2 * k + 4 + len(self._space) // 20)
        lists = None
        for scorer in self._scorers:
            if scores := scorer.prepare_queries(queries):
                lists = self._select_candidates(scores, len(queries), k)
                if len(lists.scores) <= max_pair_count:
                    break
        if lists is None:
            exact_scores = ExactScorer(self._space).prepare_queries(queries)
            lists = self._select_candidates(exact_scores, len(queries), k)
        return create_batches(lists, k)

    def _select_candidates(self, scores: DirectScores, query_count: int, k: int) -> CandidateLists:
        def search_chunk(points: slice) -> CandidateLists:
            lists = select_candidates(scores.compute_scores(points), scores.compute_thresholds, k)
            np.add(lists.point_indices, points.start, out=lists.point_indices)
            return lists

        point_count = len(self._space)
        chunk_size = max(SCORES_PER_CHUNK // query_count, MIN_POINTS_PER_NEIGHBOR * k)
        chunk_count = point_count // chunk_size
        if chunk_count <= 1:
            return search_chunk(slice(0, point_count))
        chunk_count = min(chunk_count + -chunk_count % get_worker_count(), point_count // k)
        bounds = [point_count * index // chunk_count for index in range(chunk_count + 1)]
        chunks = [slice(start, stop) for start, stop in pairwise(bounds)]
        results = map_batches(search_chunk, chunks, query_count * self._space.points.size)
        return merge_candidates(
            np.concatenate([np.arange(query_count).repeat(result.counts) for result in results]),
            np.concatenate([result.point_indices for result in results]),
            np.concatenate([result.scores for result in results]),
            np.minimum.reduce([result.thresholds for result in results]),
            scores.compute_thresholds,
            k,
        )


def _create_direct_scorers(space: MetricSpace) -> list[DirectScorer]:
    """Return the float32 and the float64 scorer, for numeric features and a power of 1 or 2."""
    scorer_type: type[DirectScorer] = DirectManhattanScorer
    if space.metric.power == 2:
        scorer_type = DirectCosineScorer if space.metric.is_angular else DirectEuclideanScorer
    return [scorer_type(space, dtype) for dtype in PRECISIONS]


class AllPointsSearch:
    """Returns every point, which is fastest if most of them are neighbors."""

    def __init__(self, point_count: int) -> None:
        self._point_count = point_count

    def partition_queries(self, queries: FloatArray, k: int) -> list[IndexArray]:
        max_pair_count = min(CACHE_VALUE_COUNT, MAX_JOB_NANOSECONDS // (5 * queries.shape[1]))
        return split_indices(np.arange(len(queries)), max_pair_count // self._point_count)

    def find_candidates(self, queries: FloatArray, k: int) -> Iterator[CandidateBatch]:
        point_indices = np.tile(np.arange(self._point_count), (len(queries), 1))
        yield CandidateBatch(np.arange(len(queries)), point_indices)
