"""Selection of the candidates from their scores, and their grouping into batches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from knngui.array_types import AnyArray, IndexArray
from knngui.classifier.array_utils import concatenate_ranges, iterate_row_slices, pad_ragged_rows
from knngui.classifier.neighbors.backends.protocol import (
    MAX_CANDIDATES_PER_BATCH,
    ApproximateScores,
    CandidateBatch,
    ThresholdFunction,
)

MIN_GROUPED_POINTS_PER_NEIGHBOR = 40
MAX_UNSPLIT_CANDIDATE_COUNT = 4096


class CandidateLists(NamedTuple):
    """The candidates of all queries, concatenated in query order."""

    point_indices: IndexArray
    scores: AnyArray
    counts: IndexArray
    thresholds: AnyArray


def compute_score_thresholds(
    threshold_function: ThresholdFunction, scores: AnyArray, k: int
) -> AnyArray:
    """Return each query's threshold, and may reorder `scores` (query_count, distinct points)."""
    scores = _widen_scores(scores)
    if scores.shape[1] > 1:
        scores.partition(k - 1)
    thresholds = threshold_function(scores[:, k - 1].astype(np.float64))
    rounded_up: AnyArray = np.nextafter(thresholds.astype(scores.dtype), np.inf)
    return rounded_up


def _widen_scores(scores: AnyArray) -> AnyArray:
    """Convert integers to floats, which can hold inf, and which numpy partitions much faster."""
    return scores.astype(np.result_type(scores, np.float32), copy=False)


def select_candidates(
    scores: AnyArray, threshold_function: ThresholdFunction, k: int
) -> CandidateLists:
    """Return the candidates of contiguous `scores` (query_count, point_count), overwriting it."""
    query_count, point_count = scores.shape
    # In nanoseconds a query: k + 1 passes of argmin, against one partition or group minimum.
    argmin_cost = (k + 1) * (30 + 0.16 * point_count + 4000 / query_count)
    if argmin_cost < 150 + 20 * k + min(3.5 * point_count, 400 + 60 * k + 0.5 * point_count):
        return _select_by_argmin(scores, threshold_function, k)
    if point_count < MIN_GROUPED_POINTS_PER_NEIGHBOR * max(k, 8):
        return _filter_scores(
            scores, compute_score_thresholds(threshold_function, scores.copy(), k)
        )
    # The k-th lowest of the minima of some groups of points is close above the k-th lowest score.
    group_size = min(32, point_count // max(4 * k, 64))
    groups = scores[:, : point_count - point_count % group_size].reshape(
        query_count, group_size, -1
    )
    thresholds = compute_score_thresholds(threshold_function, groups.min(axis=1), k)
    return _tighten_candidates(_filter_scores(scores, thresholds), threshold_function, k)


def _select_by_argmin(
    scores: AnyArray, threshold_function: ThresholdFunction, k: int
) -> CandidateLists:
    query_count, point_count = scores.shape
    scores = _widen_scores(scores)
    flat_scores = scores.reshape(-1)
    row_starts = np.arange(0, scores.size, point_count)
    point_indices = np.empty((query_count, k), dtype=np.intp)
    lowest_scores = np.empty((query_count, k), dtype=scores.dtype)
    for rank in range(k):
        point_indices[:, rank] = flat_indices = scores.argmin(axis=1)
        flat_indices += row_starts
        lowest_scores[:, rank] = flat_scores[flat_indices]
        flat_scores[flat_indices] = np.inf
    thresholds = compute_score_thresholds(threshold_function, lowest_scores[:, -1:], 1)
    lists = CandidateLists(
        point_indices.ravel(), lowest_scores.ravel(), np.full(query_count, k), thresholds
    )
    inconclusive = np.flatnonzero(flat_scores[scores.argmin(axis=1) + row_starts] <= thresholds)
    if not len(inconclusive):
        return lists
    finite_thresholds = np.minimum(thresholds[inconclusive], np.finfo(scores.dtype).max)
    extras = _filter_scores(scores[inconclusive], finite_thresholds)
    lists.counts[inconclusive] += extras.counts
    insertion_indices = np.repeat(inconclusive * k, extras.counts)
    return lists._replace(
        point_indices=np.insert(lists.point_indices, insertion_indices, extras.point_indices),
        scores=np.insert(lists.scores, insertion_indices, extras.scores),
    )


def _filter_scores(scores: AnyArray, thresholds: AnyArray) -> CandidateLists:
    pair_indices = np.flatnonzero(scores <= thresholds[:, None])
    row_starts = np.arange(0, scores.size + 1, scores.shape[1])
    counts = np.diff(pair_indices.searchsorted(row_starts))
    candidate_scores = scores.take(pair_indices).astype(thresholds.dtype, copy=False)
    pair_indices -= np.repeat(row_starts[:-1], counts)
    return CandidateLists(pair_indices, candidate_scores, counts, thresholds)


def _tighten_candidates(
    lists: CandidateLists, threshold_function: ThresholdFunction, k: int
) -> CandidateLists:
    """Filter `lists` by the threshold of each query's true k-th score."""
    counts = lists.counts
    thresholds = lists.thresholds
    if counts.max() * len(counts) <= 8 * len(lists.scores):
        padded_scores = pad_ragged_rows(lists.scores.copy(), counts, np.inf)
        thresholds = compute_score_thresholds(threshold_function, padded_scores, k)
    kept = np.flatnonzero(lists.scores <= thresholds.repeat(counts))
    counts = np.diff(kept.searchsorted(counts.cumsum()), prepend=0)
    return CandidateLists(lists.point_indices[kept], lists.scores[kept], counts, thresholds)


def merge_candidates(
    query_indices: IndexArray,
    point_indices: IndexArray,
    scores: AnyArray,
    thresholds: AnyArray,
    threshold_function: ThresholdFunction,
    k: int,
) -> CandidateLists:
    """Sort (query, point, score) triples by query, and filter them by the true k-th score."""
    order = query_indices.astype(np.min_scalar_type(len(thresholds))).argsort(kind="stable")
    sorted_scores = scores[order].astype(thresholds.dtype, copy=False)
    lists = CandidateLists(
        point_indices[order], sorted_scores, np.bincount(query_indices), thresholds
    )
    return _tighten_candidates(lists, threshold_function, k)


def create_batches(lists: CandidateLists, k: int) -> Iterator[CandidateBatch]:
    """Group queries by their number of candidates, so that one long list does not pad the rest."""
    counts = lists.counts
    is_conclusive = counts == k
    # Each batch has a fixed cost, so a few short lists stay together.
    if len(counts) * counts.max() <= MAX_UNSPLIT_CANDIDATE_COUNT and not is_conclusive.all():
        is_conclusive[:] = False
    if is_conclusive.any():
        point_indices = lists.point_indices
        scores = lists.scores
        if not is_conclusive.all():
            candidate_mask = np.repeat(is_conclusive, counts)
            point_indices = point_indices[candidate_mask]
            scores = scores[candidate_mask]
        scores = scores.reshape(-1, k)
        yield CandidateBatch(
            np.flatnonzero(is_conclusive),
            point_indices.reshape(-1, k),
            ApproximateScores(scores, lists.thresholds[is_conclusive]),
        )
    remaining = np.flatnonzero(~is_conclusive)
    if not len(remaining):
        return
    starts = np.cumsum(counts) - counts
    remaining_counts = counts[remaining]
    groups = [remaining]
    if len(remaining) * remaining_counts.max() > 2 * remaining_counts.sum() + 4096:
        size_classes = np.log2(
            np.maximum(remaining_counts / np.median(remaining_counts), 1)
        ).round()
        groups = [remaining[size_classes == size_class] for size_class in np.unique(size_classes)]
    for group in groups:
        max_count = int(counts[group].max())
        for rows in iterate_row_slices(len(group), max_count, MAX_CANDIDATES_PER_BATCH):
            indices = group[rows]
            entries = concatenate_ranges(starts[indices], counts[indices])
            point_indices = pad_ragged_rows(lists.point_indices[entries], counts[indices], -1)
            scores = pad_ragged_rows(lists.scores[entries], counts[indices], np.inf)
            yield CandidateBatch(
                indices, point_indices, ApproximateScores(scores, lists.thresholds[indices])
            )
