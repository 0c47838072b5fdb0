"""Euclidean scores from one matrix product: |q - x|² = |q|² - 2 q·x + |x|².

Rounding the coordinates and adding n products changes the result by at most e (|q|² + |x|²), where
e is (n + 8) times the machine epsilon. A point's score subtracts its own part of that error in
advance: (1 - e) |x|² - 2 q·x. With L = score + (1 - e) |q|², the squared distance D satisfies

    L  <=  D  <=  L + 2e (|q|² + |x|²)  <=  L + 6e |q|² + 4e D,

since |x|² <= 2 |q|² + 2D. The bound depends only on the query, so an outlier cannot loosen it.

If queries have missing values, |x|² must omit different axes for each. The points then store the
square of every coordinate, and each query selects the ones that it needs.
"""

from dataclasses import dataclass, replace

import numpy as np

from knngui.array_types import AnyArray, FloatArray, IndexArray
from knngui.classifier.array_utils import sum_row_squares
from knngui.classifier.neighbors.backends.coordinates import CoordinateSystem
from knngui.classifier.neighbors.backends.protocol import TIE_RADIUS_FACTOR, FloatType
from knngui.classifier.neighbors.backends.scorers.hamming import HammingScorer


@dataclass(frozen=True)
class ErrorBound:
    """`relative_error` is e, `absolute_error` covers underflow, and |x|² <= `max_squared_norm`."""

    relative_error: float
    absolute_error: float
    max_squared_norm: float = np.inf

    @classmethod
    def from_system(cls, system: CoordinateSystem, dtype: FloatType, term_count: int) -> ErrorBound:
        limits = np.finfo(dtype)
        absolute_error = (term_count + 8) * float(limits.tiny) + system.absolute_tolerance**2
        return cls((term_count + 8) * float(limits.eps), absolute_error)

    def tighten(self, squared_norms: AnyArray) -> ErrorBound:
        """Return the bound for points whose rounded |x|² are `squared_norms`."""
        max_squared_norm = float(squared_norms.max()) * (1 + self.relative_error)
        return replace(self, max_squared_norm=max_squared_norm)

    def compute_thresholds(self, kth_scores: FloatArray, squared_norms: FloatArray) -> FloatArray:
        """The `ThresholdFunction` for queries whose |q|² are `squared_norms`."""
        error = self.relative_error
        absolute_errors = self.absolute_error * (1 + squared_norms)
        lower = np.maximum(kth_scores + (1 - error) * squared_norms, 0) + absolute_errors
        upper = np.minimum(
            lower + 2 * error * (squared_norms + self.max_squared_norm),
            (lower + 6 * error * squared_norms) / (1 - 6 * error),
        )
        upper = upper * TIE_RADIUS_FACTOR**2 + absolute_errors
        thresholds: FloatArray = upper - (1 - error) * squared_norms
        return thresholds


class EuclideanScorer:
    def __init__(
        self, system: CoordinateSystem, has_missing: bool, dtype: FloatType, order: IndexArray
    ) -> None:
        self.system = system
        self.has_missing = has_missing
        dimension = system.dimension
        self.matrix = np.empty((len(order), dimension + (dimension if has_missing else 1)), dtype)

        def store_batch(rows: slice, coordinates: FloatArray) -> None:
            self.matrix[rows, :dimension] = coordinates
            squares = coordinates**2 if has_missing else _sum_squares(coordinates)[:, None]
            self.matrix[rows, dimension:] = squares

        system.embed_points(order, store_batch)
        self.hamming_scorer = HammingScorer(system, order)
        term_count = self.matrix.shape[1] + len(system.coded_features)
        self.bound = ErrorBound.from_system(system, dtype, term_count)
        if not (has_missing or system.coded_features):
            self.bound = self.bound.tighten(self.matrix[:, dimension])

    def prepare_queries(self, queries: FloatArray) -> _Scores:
        return _Scores(self, queries)


class _Scores:
    def __init__(self, scorer: EuclideanScorer, queries: FloatArray) -> None:
        self._scorer = scorer
        coordinates = scorer.system.embed_queries(queries)
        dimension = coordinates.shape[1]
        matrix = np.empty((len(queries), scorer.matrix.shape[1]), scorer.matrix.dtype)
        matrix[:, dimension:] = 1 - scorer.bound.relative_error
        if scorer.has_missing:
            missing_mask = np.isnan(coordinates)
            coordinates[missing_mask] = 0.0
            matrix[:, dimension:][missing_mask] = 0.0
        np.multiply(coordinates, -2, out=matrix[:, :dimension], casting="same_kind")
        self._matrix = matrix.T
        self._squared_norms = _sum_squares(coordinates)
        self._hamming_terms = scorer.hamming_scorer.prepare_queries(queries, matrix.dtype)
        self._buffer: AnyArray = np.empty((0, 0))

    def compute_tile(self, start: int, group_size: int, group_count: int) -> AnyArray:
        point_count = group_size * group_count
        rows = slice(start, start + point_count)
        if len(self._buffer) < point_count:
            self._buffer = np.empty((point_count, len(self._squared_norms)), self._matrix.dtype)
        tile = np.matmul(self._scorer.matrix[rows], self._matrix, out=self._buffer[:point_count])
        for point_codes, query_codes, weights in self._hamming_terms:
            tile += (point_codes[rows, None] != query_codes) * weights**2
        return tile.reshape(group_size, group_count, -1)

    def compute_thresholds(self, kth_scores: FloatArray) -> FloatArray:
        return self._scorer.bound.compute_thresholds(kth_scores, self._squared_norms)


def _sum_squares(rows: FloatArray) -> FloatArray:
    """BLAS is faster on long rows. Its order of summation may vary, which the bound allows for."""
    sums: FloatArray = np.vecdot(rows, rows) if rows.shape[1] > 48 else sum_row_squares(rows)
    return sums
