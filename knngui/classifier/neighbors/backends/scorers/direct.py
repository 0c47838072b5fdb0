"""Scores computed from the stored points, block by block, with no index and no stored copy.

A block is centered if necessary, scaled, and rounded to the scorer's type while it is in the cache.
Sums run over chunks of the features, so that they lose at most `chunk size + chunk count` roundings
however wide the table is. The relative error e is that number, plus 10, times the machine epsilon.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from knngui.array_types import AnyArray, FloatArray
from knngui.classifier.array_utils import (
    CACHE_VALUE_COUNT,
    MIN_PARALLEL_VALUE_COUNT,
    apply_row_inplace,
    iterate_slices,
    map_batches,
    sum_row_squares,
)
from knngui.classifier.metrics import COSINE_ZERO_TOLERANCE, MetricSpace
from knngui.classifier.neighbors.backends.protocol import (
    TIE_RADIUS_FACTOR,
    FloatType,
    ThresholdFunction,
)
from knngui.parallel import get_worker_count

VALUES_PER_BLOCK = 4 * CACHE_VALUE_COUNT
"""With smaller blocks, threads spend much of their time waiting for the GIL."""

FEATURES_PER_CHUNK = 512

MAX_ROUNDED_SCALE = 1e6
"""Up to this scale, and down to its reciprocal, a value can be rounded before it is scaled."""


class _Precision(NamedTuple):
    """The limits within which sums of products neither overflow nor underflow, and stay tight."""

    min_extent: float
    max_norm: float
    min_squared_norm: float
    """An absolute tolerance that covers every underflow."""
    max_offset_ratio: float
    """Points are centered if they are farther from the origin than this many times their spread."""


PRECISIONS: dict[FloatType, _Precision] = {
    np.float32: _Precision(1e-4, 1e15, 1e-24, 1.0),
    np.float64: _Precision(1e-30, 1e140, 1e-200, 300.0),
}


class DirectScores(NamedTuple):
    """A batch of queries. `compute_scores(points)` has shape (query_count, point_count)."""

    compute_scores: Callable[[slice], AnyArray]
    compute_thresholds: ThresholdFunction


class ExactScorer:
    """Scores are distances. They omit unused features, so their last bits may differ."""

    def __init__(self, space: MetricSpace) -> None:
        self._space = space

    def prepare_queries(self, queries: FloatArray) -> DirectScores:
        tolerance = 2 * COSINE_ZERO_TOLERANCE if self._space.metric.is_angular else 0.0
        return DirectScores(
            partial(self._space.compute_all_distances, queries),
            lambda kth_scores: kth_scores * TIE_RADIUS_FACTOR + tolerance,
        )


class DirectScorer(ABC):
    def __init__(self, space: MetricSpace, dtype: FloatType) -> None:
        self._space = space
        self._dtype = dtype
        self._precision = PRECISIONS[dtype]
        feature_count = space.points.shape[1]
        chunk_count = math.ceil(feature_count / FEATURES_PER_CHUNK)
        self._chunk_size = min(feature_count, -(-feature_count // (16 * chunk_count)) * 16)
        full_width = feature_count - feature_count % self._chunk_size
        self._chunks = list(
            iterate_slices(full_width, self._chunk_size * self._get_chunks_per_call())
        )
        if full_width < feature_count:
            self._chunks.append(slice(full_width, feature_count))
        self._epsilon = float(np.finfo(dtype).eps)
        self._relative_error = (self._chunk_size + chunk_count + 10) * self._epsilon

    def prepare_queries(self, queries: FloatArray) -> DirectScores | None:
        """Return None if this precision does not suit the queries or the points."""
        if self._dtype is np.float32 and not self._is_rounding_worthwhile(len(queries)):
            return None
        if not self._is_in_range:
            return None

        @np.errstate(over="ignore", invalid="ignore")
        def convert_chunk(columns: slice) -> tuple[AnyArray, AnyArray]:
            chunk = self._convert_rows(queries, columns)
            return chunk, self._compute_squared_norms(chunk)

        chunks, norms = zip(
            *map_batches(convert_chunk, self._chunks, queries.size // 2), strict=True
        )
        squared_norms = sum(norms, np.zeros(len(queries)))
        if not squared_norms.max() < self._precision.max_norm**2:
            return None
        return self._create_scores(queries, list(chunks), squared_norms)

    def _split_chunks(self, rows: AnyArray) -> AnyArray:
        """Return a view of shape (chunk_count, row_count, chunk size)."""
        return rows.reshape(len(rows), -1, min(self._chunk_size, rows.shape[1])).transpose(1, 0, 2)

    def _compute_squared_norms(self, rows: AnyArray) -> AnyArray:
        if rows.shape[1] > 150:  # One BLAS call for each row is slow if the rows are short.
            chunks = self._split_chunks(rows)
            return sum_chunks(np.vecdot(chunks, chunks))
        if self._dtype is np.float64:
            return sum_row_squares(rows)
        norms: AnyArray = np.square(rows) @ np.ones(rows.shape[1], self._dtype)
        return norms

    @abstractmethod
    def _get_chunks_per_call(self) -> int:
        """Return the number of chunks in each of the column slices `_chunks`."""

    @abstractmethod
    def _is_rounding_worthwhile(self, query_count: int) -> bool:
        """Return True if float32 saves more time than converting the rows to it takes."""

    @abstractmethod
    def _create_scores(
        self, queries: FloatArray, query_chunks: list[AnyArray], squared_norms: FloatArray
    ) -> DirectScores: ...

    @cached_property
    def _center(self) -> FloatArray | None:
        """The median of three points, if the origin is much farther from the points than that."""
        space = self._space
        if space.metric.is_angular:
            return space.offsets if space.offsets.any() else None
        first, second, third = (space.points[row] for row in (0, len(space) // 2, -1))
        lower = np.minimum(first, second)
        upper = np.maximum(first, second)
        center: FloatArray = np.maximum(lower, np.minimum(upper, third))
        with np.errstate(over="ignore"):
            offset = (np.abs(center) * space.scales).sum()
            spread = ((upper - lower) * space.scales).sum()
        return center if offset > self._precision.max_offset_ratio * spread else None

    @cached_property
    def _is_in_range(self) -> bool:
        space = self._space
        limits = [space.minimum, space.maximum]
        with np.errstate(over="ignore"):
            if self._center is not None:
                limits = [limit - self._center for limit in limits]
            if space.is_scaled:
                limits = [limit * space.scales for limit in limits]
        extent = max(-limits[0].min(), limits[1].max())
        max_extent = self._precision.max_norm / len(space.scales) ** 0.5
        return bool(self._precision.min_extent < extent < max_extent)

    @cached_property
    def _scales(self) -> AnyArray:
        """In the scorer's type, unless an unscaled value could overflow or underflow in it."""
        scales = self._space.scales
        is_moderate = scales.min() > 1 / MAX_ROUNDED_SCALE and scales.max() < MAX_ROUNDED_SCALE
        return scales.astype(self._dtype) if is_moderate else scales

    def _convert_rows(self, rows: FloatArray, columns: slice) -> AnyArray:
        values = rows[:, columns]
        if self._center is not None:
            values = values.copy()
            apply_row_inplace(np.subtract, values, self._center[columns])
        if self._space.is_scaled:
            values = values.astype(self._scales.dtype, copy=self._center is None)
            apply_row_inplace(np.multiply, values, self._scales[columns])
        return values.astype(self._dtype, copy=False)

    def _score_blocks(
        self,
        score_block: Callable[[slice], AnyArray],
        query_count: int,
        block_size: int,
        rows: slice,
    ) -> AnyArray:
        point_count = rows.stop - rows.start
        value_count = point_count * self._space.points.shape[1] * max(1, query_count // 8)
        if value_count >= MIN_PARALLEL_VALUE_COUNT and point_count < 8 * block_size:
            block_count = -(-point_count // block_size)
            block_size = -(-point_count // (block_count + -block_count % get_worker_count()))
        if block_size >= point_count:
            return score_block(rows)
        scores = np.empty((query_count, point_count), self._dtype)

        def process_block(block: slice) -> None:
            scores[:, block] = score_block(slice(rows.start + block.start, rows.start + block.stop))

        map_batches(process_block, list(iterate_slices(point_count, block_size)), value_count)
        return scores


def sum_chunks(values: AnyArray) -> AnyArray:
    """Sum over the first axis, without a copy if its length is 1."""
    sums: AnyArray = values[0] if len(values) == 1 else values.sum(axis=0)
    return sums
