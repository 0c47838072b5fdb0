"""The neighbors of a batch of queries, sorted by distance."""

from dataclasses import dataclass

import numpy as np

from knngui.array_types import BoolArray, FloatArray, IndexArray
from knngui.classifier.metrics import RELATIVE_TOLERANCE


def get_boundary_mask(distances: FloatArray, radius: FloatArray | float) -> BoolArray:
    """Mark the `distances` that are not strictly less than `radius`."""
    return distances >= radius * (1 - RELATIVE_TOLERANCE)


@dataclass(frozen=True, eq=False)
class NeighborList:
    """Three arrays of shape (entry_count, query_count), nearest first.

    Identical rows may share an entry, so `counts` gives its number of rows; 0 marks padding.
    `indices` are points, rows or classes, depending on the producer.
    """

    indices: IndexArray
    distances: FloatArray
    counts: IndexArray

    @classmethod
    def from_unsorted(
        cls, indices: IndexArray, distances: FloatArray, counts: IndexArray
    ) -> NeighborList:
        """Sort three arrays of shape (query_count, entry_count) by distance."""
        distances = np.where(counts > 0, distances, np.inf)
        order = distances.argsort(axis=1).T + np.arange(0, distances.size, distances.shape[1])
        return cls(indices.take(order), distances.take(order), counts.take(order))

    def get_radius(self, k: int | IndexArray) -> FloatArray:
        """Return the distance of each query's k-th nearest row."""
        has_single_rows = (self.counts[: np.max(k)] == 1).all()
        ranks = k - 1 if has_single_rows else (self.counts.cumsum(axis=0) < k).sum(axis=0)
        radius: FloatArray = self.distances[ranks, np.arange(self.counts.shape[1])]
        return radius

    def select_within(self, radius: FloatArray) -> NeighborList:
        """Return the neighbors up to each query's `radius`, including those tied with it."""
        within_mask = self.distances * (1 - RELATIVE_TOLERANCE) <= radius
        entry_count = np.count_nonzero(within_mask.any(axis=1))
        counts = self.counts[:entry_count] * within_mask[:entry_count]
        return NeighborList(self.indices[:entry_count], self.distances[:entry_count], counts)

    def get_boundary_mask(self, radius: FloatArray) -> BoolArray:
        return get_boundary_mask(self.distances, radius)

    def repeat_query(self, count: int) -> NeighborList:
        """Return the neighbors of a single query as those of `count` identical queries."""
        return NeighborList(
            self.indices.repeat(count, axis=1),
            self.distances.repeat(count, axis=1),
            self.counts.repeat(count, axis=1),
        )

    def get_first_rows(self, radius: FloatArray, max_count: int) -> tuple[IndexArray, FloatArray]:
        """Return rows and distances as (query_count, up to `max_count`), ties in row order."""
        ranks = np.zeros(self.indices.shape, dtype=np.intp)
        boundary_mask = self.get_boundary_mask(radius)
        is_farther = self.distances[1:] * (1 - RELATIVE_TOLERANCE) > self.distances[:-1]
        np.cumsum(is_farther & ~boundary_mask[1:], axis=0, out=ranks[1:])
        ranks[boundary_mask] = len(ranks)
        ranks[self.counts == 0] = len(ranks) + 1
        order = (ranks * (self.indices.max() + 2) + self.indices).T.argsort(axis=1)[:, :max_count]
        rows = np.take_along_axis(self.indices.T, order, axis=1)
        return rows, np.take_along_axis(self.distances.T, order, axis=1)

    def get_first_k(self, k: int) -> tuple[IndexArray, FloatArray]:
        """Return indices and distances as (query_count, k), each entry repeated for its rows."""
        if (self.counts[:k] == 1).all():
            return self.indices[:k].T.copy(), self.distances[:k].T.copy()
        repeats = np.diff(np.minimum(self.counts.cumsum(axis=0), k), axis=0, prepend=0).T.ravel()
        return (
            self.indices.T.ravel().repeat(repeats).reshape(-1, k),
            self.distances.T.ravel().repeat(repeats).reshape(-1, k),
        )
