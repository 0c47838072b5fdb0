"""Direct scores from matrix products, with the relative error e of `direct`.

- Euclidean: `(1 - e) |x|² - 2 q·x`, with the error bound of `euclidean`.
- Cosine: `-q·x / |x|`, whose error is at most e |q|.
"""

from collections.abc import Callable
from functools import cached_property, partial, reduce

import numpy as np

from knngui.array_types import AnyArray, FloatArray
from knngui.classifier.metrics import COSINE_ZERO_TOLERANCE, RELATIVE_TOLERANCE
from knngui.classifier.neighbors.backends.scorers.direct import (
    VALUES_PER_BLOCK,
    DirectScorer,
    DirectScores,
    sum_chunks,
)
from knngui.classifier.neighbors.backends.scorers.euclidean import ErrorBound

MAX_VECTOR_QUERY_COUNT = 3
"""Up to this many queries, matrix-vector products are faster than one matrix product."""

MAX_NARROW_QUERY_COUNT = 24
"""Up to this many queries, a float32 product is faster with the points on the left."""

QUERIES_PER_KERNEL = 4
"""BLAS takes longer for a remainder than for this many queries, so few queries are padded."""

MIN_ROUNDED_PRODUCT_COUNT = 20_000_000
"""With fewer multiplications, float32 saves less time than reranking its extra candidates takes."""


class _ProductScorer(DirectScorer):
    def _is_rounding_worthwhile(self, query_count: int) -> bool:
        # Reading and packing a value takes as long as multiplying it by 8 queries.
        product_count = (query_count + 8) * self._space.points.size
        return query_count > MAX_VECTOR_QUERY_COUNT and product_count >= MIN_ROUNDED_PRODUCT_COUNT

    @cached_property
    def _squared_norms(self) -> FloatArray:
        """NaN until the point is first scored."""
        return np.full(len(self._space), np.nan)

    def _get_chunks_per_call(self) -> int:
        """Few, long numpy calls let the other threads run."""
        block_size = min(len(self._space) // 2 + 1, 256)
        return max(1, 2 * VALUES_PER_BLOCK // (block_size * self._chunk_size))

    def _is_narrow(self, query_count: int) -> bool:
        return self._dtype is np.float32 and query_count <= MAX_NARROW_QUERY_COUNT

    def _multiply(self, queries: AnyArray, points: AnyArray) -> AnyArray:
        query_chunks = self._split_chunks(queries)
        point_chunks = self._split_chunks(points)
        if len(queries) <= MAX_VECTOR_QUERY_COUNT:
            return sum_chunks(np.matvec(point_chunks[:, None], query_chunks))
        if self._is_narrow(len(queries)):
            return sum_chunks(point_chunks @ query_chunks.mT).T
        return sum_chunks(query_chunks @ point_chunks.mT)

    def _prepare_products(
        self,
        query_chunks: list[AnyArray],
        finish_block: Callable[[slice, AnyArray, FloatArray], None],
    ) -> Callable[[slice], AnyArray]:
        """Return the scoring function. `finish_block(rows, q·x, |x|²)` turns q·x into scores."""
        query_count = len(query_chunks[0])
        uses_vectors = query_count <= MAX_VECTOR_QUERY_COUNT
        cached_norms = self._squared_norms
        padding = -query_count % QUERIES_PER_KERNEL
        if padding and self._is_narrow(query_count):
            padded_rows = np.arange(query_count + padding) % query_count
            query_chunks = [chunk[padded_rows] for chunk in query_chunks]

        def score_block(rows: slice) -> AnyArray:
            needs_norms = np.isnan(cached_norms[rows]).any()
            chunk_norms = []
            products: AnyArray = np.empty(0)
            for columns, queries in zip(self._chunks, query_chunks, strict=True):
                points = self._convert_rows(self._space.points[rows], columns)
                chunk_products = self._multiply(queries, points)
                products = (
                    np.add(products, chunk_products, out=products)
                    if columns.start
                    else chunk_products
                )
                if needs_norms:
                    chunk_norms.append(self._compute_squared_norms(points))
            if needs_norms:
                cached_norms[rows] = reduce(np.add, chunk_norms)
            products = np.ascontiguousarray(products[:query_count])
            finish_block(rows, products, cached_norms[rows])
            return products

        # BLAS packs the queries again for each block.
        min_block_size = 0 if uses_vectors else min(256, 4 * query_count)
        block_size = max(VALUES_PER_BLOCK // self._chunk_size, min_block_size)
        return partial(self._score_blocks, score_block, query_count, block_size)


class DirectEuclideanScorer(_ProductScorer):
    def _create_scores(
        self, queries: FloatArray, query_chunks: list[AnyArray], squared_norms: FloatArray
    ) -> DirectScores:
        """The scores are halved, which saves a pass over the products."""
        bound = ErrorBound(self._relative_error, self._precision.min_squared_norm)
        block_maxima = []

        def finish_block(rows: slice, products: AnyArray, point_norms: FloatArray) -> None:
            block_maxima.append(point_norms.max())
            terms = (point_norms * ((1 - self._relative_error) / 2)).astype(self._dtype, copy=False)
            np.subtract(terms, products, out=products)

        def compute_thresholds(kth_scores: FloatArray) -> FloatArray:
            # Only the norms of the points that have been scored enter the bound.
            tight_bound = bound.tighten(np.array(block_maxima.copy()))
            return tight_bound.compute_thresholds(2 * kth_scores, squared_norms) / 2

        return DirectScores(self._prepare_products(query_chunks, finish_block), compute_thresholds)


class DirectCosineScorer(_ProductScorer):
    def _create_scores(
        self, queries: FloatArray, query_chunks: list[AnyArray], squared_norms: FloatArray
    ) -> DirectScores:
        space = self._space
        min_squared_norm = self._precision.min_squared_norm
        error = 2 * self._relative_error + 8 * RELATIVE_TOLERANCE + 2 * COSINE_ZERO_TOLERANCE
        # If a query's norm may have underflowed, its margin admits every point.
        margins = error * np.sqrt(squared_norms) + 4 * min_squared_norm**0.5
        zero_queries = np.flatnonzero(squared_norms == 0)
        zero_queries = zero_queries[~space.compute_unit_vectors(queries[zero_queries]).any(axis=1)]

        def finish_block(rows: slice, products: AnyArray, point_norms: FloatArray) -> None:
            tiny_indices = np.flatnonzero(point_norms <= min_squared_norm)
            products *= (-1 / np.sqrt(np.maximum(point_norms, min_squared_norm))).astype(
                self._dtype
            )
            if len(tiny_indices):
                vectors = space.compute_unit_vectors(space.points[rows][tiny_indices])
                is_zero = ~vectors.any(axis=1)
                if not is_zero.all():
                    products[:, tiny_indices] = -np.hstack(query_chunks) @ vectors.T
                # The cosine of two zero vectors is defined as 1.
                products[np.ix_(zero_queries, tiny_indices[is_zero])] = -1.0

        return DirectScores(
            self._prepare_products(query_chunks, finish_block),
            lambda kth_scores: kth_scores + margins,
        )
