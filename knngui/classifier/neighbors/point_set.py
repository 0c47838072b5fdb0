"""The points that a backend searches, and the training rows that each of them represents.

Identical rows can be merged into one point, so that a million rows on a grid stay cheap.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from knngui.array_types import AnyArray, BoolArray, FloatArray, IndexArray
from knngui.classifier.array_utils import concatenate_ranges, pad_ragged_rows
from knngui.classifier.metrics import MetricSpace
from knngui.classifier.neighbors.deduplication import RowGroups, group_identical_rows, hash_rows
from knngui.classifier.neighbors.neighbor_list import NeighborList

MAX_SAMPLE_VALUE_COUNT = 1 << 18
PRECHECK_FEATURE_COUNT = 12


@dataclass(frozen=True, eq=False)
class Exclusions:
    """The training rows that each query ignores. Arrays have shape (query_count,)."""

    row_indices: IndexArray
    """A training row, or -1."""
    group_indices: IndexArray
    """The group of `duplicate_groups` that is excluded with that row, or -1."""
    duplicate_groups: RowGroups | None = None

    @classmethod
    def from_rows(cls, row_indices: IndexArray) -> Exclusions:
        return cls(row_indices, np.broadcast_to(np.intp(-1), len(row_indices)))

    @cached_property
    def row_counts(self) -> IndexArray:
        """The number of rows that each query ignores."""
        counts = (self.row_indices >= 0).astype(np.intp)
        if self.duplicate_groups is None:
            return counts
        sizes = self.duplicate_groups.sizes[self.group_indices]
        return np.where(self.group_indices >= 0, sizes, counts)

    @cached_property
    def max_row_count(self) -> int:
        if self.duplicate_groups is None:
            return int(self.row_indices.max(initial=-1) >= 0)
        return int(self.row_counts.max(initial=0))

    def select_queries(self, query_indices: IndexArray) -> Exclusions:
        return replace(
            self,
            row_indices=self.row_indices[query_indices],
            group_indices=self.group_indices[query_indices],
        )

    def is_excluded(self, query_indices: IndexArray, row_indices: IndexArray) -> BoolArray:
        """Return, for each pair, whether the query ignores the row."""
        mask: BoolArray = row_indices == self.row_indices[query_indices]
        if self.duplicate_groups is not None:
            row_groups = self.duplicate_groups.group_indices[row_indices]
            mask |= row_groups == self.group_indices[query_indices]
        return mask


class PointSet:
    """With `groups`, point `i` of `space` represents the rows of group `i`; otherwise row `i`."""

    def __init__(self, space: MetricSpace, groups: RowGroups | None = None) -> None:
        self.space = space
        self.groups = groups
        self.min_rows_per_point = 1 if groups is None else int(groups.sizes.min())

    def __len__(self) -> int:
        return len(self.space)

    def deduplicate(self, feature_mask: BoolArray) -> PointSet:
        """Return a point set in which the rows that are equal in `feature_mask` are merged."""
        space = self.space.select_features(feature_mask)
        keys = space.points
        if space.metric.is_angular and keys.shape[1] == 1:  # One axis has only two directions.
            keys = np.sign(keys - space.offsets)
        groups = group_identical_rows(keys)
        return PointSet(self.space.select_points(groups.first_rows), groups)

    def has_many_duplicates(self, feature_mask: BoolArray) -> bool:
        """Estimate from a sample whether the average row has a duplicate in `feature_mask`."""
        feature_indices = np.flatnonzero(feature_mask)
        if len(feature_indices) <= self.space.metric.is_angular:
            return True
        # Rows that differ in a few of the features differ, which is much faster to check.
        step = len(feature_indices) // PRECHECK_FEATURE_COUNT
        if step > 1 and not self._has_many_duplicates(feature_indices[::step]):
            return False
        return self._has_many_duplicates(feature_indices)

    def _has_many_duplicates(self, feature_indices: IndexArray) -> bool:
        max_size = max(32, MAX_SAMPLE_VALUE_COUNT // len(feature_indices))
        # Drawing a sample takes longer than hashing a small table.
        size = min(len(self) if len(self) <= 1024 else 8 * math.isqrt(len(self)), max_size)
        sample = self.space.sample_points(size, feature_indices)
        hashes = np.sort(hash_rows(sample))
        pair_count = 2 * (np.arange(len(hashes)) - hashes.searchsorted(hashes)).sum()
        return bool(pair_count * len(self) >= len(sample) ** 2)

    def get_required_point_count(self, k: int, excluded_count: int) -> int:
        """Return the number of points that certainly hold `k` rows that are not excluded."""
        point_count = math.ceil((k + excluded_count) / self.min_rows_per_point)
        if self.groups is not None:  # A query's excluded rows all belong to one point.
            point_count = min(point_count, math.ceil(k / self.min_rows_per_point) + 1)
        return min(point_count, len(self))

    def find_group_matches(
        self, queries: FloatArray, feature_mask: BoolArray, min_size: int
    ) -> BoolArray:
        """Mark queries that are known to equal a point of at least `min_size` rows."""
        match_mask = np.zeros(len(queries), dtype=bool)
        if self.groups is None:
            return match_mask
        sizes = self.groups.sizes
        point_indices = np.flatnonzero(sizes >= min_size)
        # Hashing more points than queries could take longer than the search that it saves.
        point_indices = point_indices[np.argsort(-sizes[point_indices])[: len(queries)]]
        if 0 < len(point_indices) < len(self):
            rows = np.concatenate([self.space.points[point_indices], queries])
            rows = rows.compress(feature_mask, axis=1)
            groups = group_identical_rows(rows)
            match_mask = (groups.first_rows[groups.group_indices] < len(point_indices))[
                len(point_indices) :
            ]
            # A missing value of a query does not equal a missing category.
            match_mask &= ~np.isnan(rows[len(point_indices) :]).any(axis=1)
        return match_mask

    def count_rows(self, point_indices: IndexArray, exclusions: Exclusions) -> IndexArray:
        """Return the rows that can vote at `point_indices` (query_count, candidate_count)."""
        counts = (point_indices >= 0).astype(np.intp)
        if self.groups is not None:
            counts *= self.groups.sizes[point_indices]
        if not exclusions.max_row_count:
            return counts
        if self.groups is None:
            counts[exclusions.is_excluded(np.arange(len(counts))[:, None], point_indices)] = 0
        else:
            excluded_points = self.groups.group_indices[exclusions.row_indices]
            counts -= (point_indices == excluded_points[:, None]) * exclusions.row_counts[:, None]
        return counts

    def expand_to_rows(
        self, neighbors: NeighborList, exclusions: Exclusions, max_count: int
    ) -> NeighborList:
        """Replace each point by its rows: at least the first `max_count` that can vote."""
        if self.groups is None:
            return neighbors
        sizes = self.groups.sizes[neighbors.indices]
        lengths = np.minimum(sizes, max_count + sizes - neighbors.counts)
        expansion = NeighborExpansion(neighbors, self.groups.starts[neighbors.indices], lengths)
        rows = self.groups.order[expansion.entry_indices]
        counts = ~exclusions.is_excluded(expansion.query_indices, rows)
        return expansion.to_neighbor_list(rows, counts.astype(np.intp))


class NeighborExpansion:
    """Replaces each neighbor by the `lengths` entries, from `starts` on, of another array.

    `starts` and `lengths` have the shape of the neighbor list. The attributes are flat.
    """

    def __init__(self, neighbors: NeighborList, starts: IndexArray, lengths: IndexArray) -> None:
        lengths = (lengths * (neighbors.counts > 0)).T
        self._query_lengths = lengths.sum(axis=1)
        lengths = lengths.ravel()
        self.entry_indices = concatenate_ranges(starts.T.ravel(), lengths)
        self.point_indices = np.repeat(neighbors.indices.T.ravel(), lengths)
        self.query_indices = np.repeat(np.arange(len(self._query_lengths)), self._query_lengths)
        self._distances = np.repeat(neighbors.distances.T.ravel(), lengths)

    def to_neighbor_list(self, indices: IndexArray, counts: IndexArray) -> NeighborList:
        def pad(values: AnyArray, fill_value: float) -> AnyArray:
            return np.ascontiguousarray(pad_ragged_rows(values, self._query_lengths, fill_value).T)

        return NeighborList(pad(indices, 0), pad(self._distances, np.inf), pad(counts, 0))
