"""Direct Manhattan scores. With e as in `direct`, the error is at most e D / 2 + 2 epsilon |q|₁."""

import math
from functools import partial

import numpy as np

from knngui.array_types import AnyArray, FloatArray
from knngui.classifier.array_utils import create_aligned_array, iterate_slices
from knngui.classifier.neighbors.backends.protocol import TIE_RADIUS_FACTOR
from knngui.classifier.neighbors.backends.scorers.direct import (
    VALUES_PER_BLOCK,
    DirectScorer,
    DirectScores,
    sum_chunks,
)

MIN_COLUMN_MAJOR_QUERY_COUNT = 200

MIN_LINE_LENGTH = 512
"""numpy is slow on shorter rows, so several are processed as one line."""


class DirectManhattanScorer(DirectScorer):
    def _is_rounding_worthwhile(self, query_count: int) -> bool:
        return query_count > 1

    def _get_chunks_per_call(self) -> int:
        """Whole rows are contiguous, so they are read fastest."""
        return len(self._space.scales)

    def _create_scores(
        self, queries: FloatArray, query_chunks: list[AnyArray], squared_norms: FloatArray
    ) -> DirectScores:
        query_count, feature_count = queries.shape
        if query_count >= MIN_COLUMN_MAJOR_QUERY_COUNT:
            query_columns = np.ascontiguousarray(np.hstack(query_chunks).T)
            score_block = partial(self._score_by_columns, query_columns)
            block_size = VALUES_PER_BLOCK // self._chunk_size
        else:
            rows_per_line = 1 << (MIN_LINE_LENGTH // (2 * self._chunk_size)).bit_length()
            query_lines = [np.tile(chunk, rows_per_line) for chunk in query_chunks]
            score_block = partial(self._score_by_rows, query_lines, rows_per_line)
            line_count = self._values_per_batch // (feature_count * rows_per_line)
            block_size = max(1, line_count) * rows_per_line
        # |q|₁ is at most sqrt(feature_count) |q|₂.
        errors = 3 * self._epsilon * np.sqrt(feature_count * squared_norms)
        errors += self._precision.min_squared_norm**0.5
        radius_factor = TIE_RADIUS_FACTOR * (1 + 1.1 * self._relative_error)
        return DirectScores(
            partial(self._score_blocks, score_block, query_count, block_size),
            lambda kth_scores: (kth_scores + errors) * radius_factor + errors,
        )

    @property
    def _values_per_batch(self) -> int:
        return 8 * VALUES_PER_BLOCK // np.dtype(self._dtype).itemsize

    @np.errstate()
    def _score_by_rows(
        self, query_lines: list[AnyArray], max_rows_per_line: int, rows: slice
    ) -> AnyArray:
        """The inner loop runs along the features, of as many points as make up one line."""
        np.setbufsize(256)  # Otherwise numpy copies what it broadcasts. errstate restores it.
        scores = np.zeros((len(query_lines[0]), rows.stop - rows.start), self._dtype)
        query_count, point_count = scores.shape
        rows_per_line = math.gcd(point_count, max_rows_per_line)
        ones = np.ones(self._chunk_size, self._dtype)
        buffer_size = max(self._values_per_batch, point_count * self._chunks[0].stop)
        buffer = create_aligned_array((buffer_size,), self._dtype)
        for columns, lines in zip(self._chunks, query_lines, strict=True):
            points = self._convert_rows(self._space.points[rows], columns)
            width = points.shape[1]
            points = points.reshape(-1, rows_per_line * width)
            for batch in iterate_slices(query_count, buffer_size // points.size):
                values = buffer[: (batch.stop - batch.start) * points.size]
                query_values = lines[batch, None, : points.shape[1]]
                np.subtract(points, query_values, out=values.reshape(-1, *points.shape))
                chunks = self._split_chunks(np.abs(values, out=values).reshape(-1, width))
                scores[batch] += sum_chunks(chunks @ ones[:width]).reshape(-1, point_count)
        return scores

    @np.errstate()
    def _score_by_columns(self, query_columns: AnyArray, rows: slice) -> AnyArray:
        """The inner loop runs along the queries."""
        np.setbufsize(256)
        scores = np.zeros((rows.stop - rows.start, query_columns.shape[1]), self._dtype)
        point_count, query_count = scores.shape
        ones = np.ones(self._chunk_size, self._dtype)
        line_length = min(query_count, max(16, self._values_per_batch // len(ones)))
        batch_size = min(point_count, max(1, self._values_per_batch // (line_length * len(ones))))
        buffer = create_aligned_array((batch_size * len(ones) * line_length,), self._dtype)
        for columns in iterate_slices(len(query_columns), self._chunk_size):
            points = self._convert_rows(self._space.points[rows], columns)
            for line in iterate_slices(query_count, line_length):
                queries = query_columns[columns, line]
                for batch in iterate_slices(point_count, batch_size):
                    values = buffer[: (batch.stop - batch.start) * queries.size]
                    values = values.reshape(-1, *queries.shape)
                    np.abs(np.subtract(queries, points[batch, :, None], out=values), out=values)
                    scores[batch, line] += ones[: len(queries)] @ values
        return np.ascontiguousarray(scores.T)
