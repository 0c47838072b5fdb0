"""The cost model that chooses a backend. The choice changes the running time, never the result."""

import math
import sys
import threading
from functools import cached_property

import numpy as np

from knngui.array_types import BoolArray
from knngui.classifier.neighbors.backends.brute_force import AllPointsSearch, BruteForceSearch
from knngui.classifier.neighbors.backends.bucket_search import BucketSearch
from knngui.classifier.neighbors.backends.coordinates import CoordinateSystem
from knngui.classifier.neighbors.backends.data_profile import estimate_intrinsic_dimension
from knngui.classifier.neighbors.backends.kd_tree import KDTreeSearch
from knngui.classifier.neighbors.backends.protocol import SearchBackend
from knngui.classifier.neighbors.point_set import PointSet
from knngui.parallel import POLL_SECONDS
from knngui.progress import ProgressCallback, ignore_progress

MAX_EXACT_SCAN_QUERY_COUNT = 4
"""Computing every distance for this many queries takes as long as building any backend."""

MAX_DIRECT_SCAN_QUERY_COUNT = 24
"""The same, where a direct scorer applies."""

MAX_ALL_POINTS_COUNT = 12
"""Computing the distance to this many short rows is faster than selecting among them."""

MAX_SMALL_SEARCH_VALUE_COUNT = 40_000
"""An exact scan of this many values takes less time than starting another backend."""

EXPECTED_INTERACTIVE_QUERY_COUNT = 20_000
MAX_TREE_DIMENSION = 64
MAX_BUCKET_SEARCH_POINT_COUNT = 200_000

MAX_ONE_HOT_CATEGORY_COUNT = 30
"""With more values, comparing category codes is faster than one-hot encoding."""

MAX_QUANTIZED_DIMENSION = 1000
"""With more features, the error bound of 16-bit Manhattan scores excludes few points."""


class BackendSelector:
    """The backends for one set of features, each built when it is first selected.

    With `has_missing`, a query may lack any of the features in `feature_mask`; otherwise none.
    """

    def __init__(self, rows: PointSet, feature_mask: BoolArray, *, has_missing: bool) -> None:
        self.feature_mask = feature_mask
        self._rows = rows
        self._has_missing = has_missing
        self._feature_count = int(np.count_nonzero(feature_mask))
        self._total_query_count = 0
        self._kd_tree: SearchBackend | None = None
        self._build_lock = threading.Lock()

    @cached_property
    def deduplicating_selector(self) -> BackendSelector:
        """A selector whose every backend represents identical rows by one point."""
        points = self._points
        if points.groups is None:
            points = self._rows.deduplicate(self.feature_mask)
        return BackendSelector(points, self.feature_mask, has_missing=self._has_missing)

    def select_backend(
        self, query_count: int, k: int, progress: ProgressCallback
    ) -> tuple[PointSet, SearchBackend]:
        """Queries are counted over all calls, so that many small calls also get an index.

        `progress` receives 0 between the steps of building one, so that it can cancel.
        """
        self._total_query_count += query_count
        if self._feature_count:
            if self._is_small_search(self._rows, query_count):
                return self._rows, self._exact_row_scan
            if self._total_query_count <= MAX_DIRECT_SCAN_QUERY_COUNT and self._direct_row_scan:
                return self._rows, self._direct_row_scan
            if self._total_query_count <= MAX_EXACT_SCAN_QUERY_COUNT:
                return self._rows, self._exact_row_scan
        # Threads that share a classifier wait for one index, rather than build one each.
        while not self._build_lock.acquire(timeout=POLL_SECONDS):
            progress(0.0)
        try:
            return self._select_index(query_count, k, progress)
        finally:
            self._build_lock.release()

    def build(self) -> None:
        """Build the backend that suits a long series of single queries."""
        self._total_query_count += EXPECTED_INTERACTIVE_QUERY_COUNT
        self.select_backend(1, 1, ignore_progress)

    def _select_index(
        self, query_count: int, k: int, progress: ProgressCallback
    ) -> tuple[PointSet, SearchBackend]:
        points = self._points
        progress(0.0)
        if len(points) <= MAX_ALL_POINTS_COUNT and self._feature_count <= 4:
            return points, AllPointsSearch(len(points))
        if self._is_small_search(points, query_count):
            return points, self._exact_scan
        if self._is_bucket_search_faster(query_count, k):
            return points, self._bucket_search
        if self._is_tree_faster(k):
            return points, self._get_kd_tree(progress)
        if self._is_direct_scan_faster(k) and self._direct_scan:
            return points, self._direct_scan
        if len(points) <= MAX_ALL_POINTS_COUNT:
            return points, AllPointsSearch(len(points))
        return points, self._tiled_search

    def _is_small_search(self, points: PointSet, query_count: int) -> bool:
        return len(points) * query_count * self._feature_count <= MAX_SMALL_SEARCH_VALUE_COUNT

    def _is_direct_scan_faster(self, k: int) -> bool:
        """Compare the estimated nanoseconds of a direct scan and of a tiled search."""
        point_count = len(self._points)
        query_count = self._total_query_count
        dimension = self._feature_count
        if self._rows.space.metric.power == 1:
            if dimension > MAX_QUANTIZED_DIMENSION:
                return True
            direct_pair_cost = 4 + 0.65 * dimension
            tiled_pair_cost = 1.5 + 0.25 * dimension * (1 + 150 / point_count)
            tiled_pair_cost += 4000 * dimension / (point_count * min(query_count, 1024))
        else:
            # Each job of a direct scan rounds all of the points again.
            job_size = min(query_count, 256, 1 + 8e9 / (point_count * dimension))
            direct_pair_cost = 2 + (0.026 + 0.9 / job_size) * dimension
            tiled_pair_cost = 0.5 + 0.024 * dimension
        # The tiled search sums all features at once, so its error bound leaves more to rerank.
        reranked_count = min(point_count, k * (dimension / 1000) ** 1.5)
        tiled_cost = (
            1.5e6
            + point_count * (30 + 3 * dimension)
            + query_count * (300 + 40 * k + dimension * (3 + 2 * reranked_count))
            + point_count * query_count * tiled_pair_cost
        )
        return point_count * query_count * direct_pair_cost < tiled_cost

    def _is_bucket_search_faster(self, query_count: int, k: int) -> bool:
        """It needs many queries in one call, to fill its matrix products."""
        space = self._points.space
        if self._has_missing or space.metric.power != 2 or space.has_categories:
            return False
        is_in_range = (
            6 <= self._feature_count <= 8
            and 128 << self._feature_count <= len(space) <= MAX_BUCKET_SEARCH_POINT_COUNT
            and query_count >= max(1000, len(space) // 50)
            and k <= 12
        )
        return is_in_range and estimate_intrinsic_dimension(self._coordinate_system) > 4.5

    def _is_tree_faster(self, k: int) -> bool:
        point_count = len(self._points)
        min_point_count = max(4000, 200 * k)
        if self._feature_count <= 4:
            min_point_count = (60 + 6 * k) << self._feature_count
        if self._has_missing or point_count < min_point_count:
            return False
        # Building a tree takes as long as a tiled search of 500 queries; importing it much longer.
        overhead = 500 * point_count + (0 if "scipy.spatial" in sys.modules else 1e9)
        pair_cost = 1 if self._rows.space.metric.power == 2 else 4
        return self._total_query_count * point_count * pair_cost > overhead and self._suits_tree

    @cached_property
    def _suits_tree(self) -> bool:
        if self._feature_count > MAX_TREE_DIMENSION:
            return False
        system = self._coordinate_system
        if system.coded_features or system.dimension > MAX_TREE_DIMENSION:
            return False
        # A tree prunes well while each orthant of the space holds many points.
        max_dimension = math.log2(len(system.space)) / 2 + 4 * (system.space.metric.power > 2)
        if system.degrees_of_freedom <= max_dimension:
            return True
        return estimate_intrinsic_dimension(system) <= max_dimension - 2

    @cached_property
    def _points(self) -> PointSet:
        rows = self._rows
        if rows.groups is not None or (len(rows) <= MAX_ALL_POINTS_COUNT and self._feature_count):
            return rows
        if rows.has_many_duplicates(self.feature_mask):
            return rows.deduplicate(self.feature_mask)
        return rows

    @cached_property
    def _coordinate_system(self) -> CoordinateSystem:
        return CoordinateSystem(self._points.space, self.feature_mask, MAX_ONE_HOT_CATEGORY_COUNT)

    @cached_property
    def _exact_row_scan(self) -> SearchBackend:
        return self._create_exact_scan(self._rows)

    @cached_property
    def _exact_scan(self) -> SearchBackend:
        return self._create_exact_scan(self._points)

    @cached_property
    def _direct_row_scan(self) -> SearchBackend | None:
        return self._create_direct_scan(self._rows)

    @cached_property
    def _direct_scan(self) -> SearchBackend | None:
        if self._points is self._rows:
            return self._direct_row_scan
        return self._create_direct_scan(self._points)

    def _get_kd_tree(self, progress: ProgressCallback) -> SearchBackend:
        if self._kd_tree is None:
            self._kd_tree = KDTreeSearch(self._coordinate_system, progress)
            self._direct_row_scan = None  # It caches a norm for each row.
        return self._kd_tree

    @cached_property
    def _bucket_search(self) -> SearchBackend:
        return BucketSearch(self._coordinate_system, lambda: self._tiled_search)

    @cached_property
    def _tiled_search(self) -> SearchBackend:
        # A small table, such as the one shown at launch, never needs these modules.
        from knngui.classifier.neighbors import tiled_backends

        space = self._points.space
        if space.metric.is_angular and self._has_missing:
            return tiled_backends.create_masked_cosine_search(space)
        if space.metric.power == 2:
            return tiled_backends.create_euclidean_search(
                self._coordinate_system, self._has_missing, self._total_query_count
            )
        system = CoordinateSystem(space, self.feature_mask, max_one_hot_count=-1)
        return tiled_backends.create_minkowski_search(system, self._has_missing)

    def _create_exact_scan(self, points: PointSet) -> SearchBackend:
        return BruteForceSearch(points.space, self.feature_mask, is_exact=True)

    def _create_direct_scan(self, points: PointSet) -> SearchBackend | None:
        space = points.space
        has_categories = space.has_categories and space.categorical_mask[self.feature_mask].any()
        if self._has_missing or has_categories or space.metric.power not in (1, 2):
            return None
        return BruteForceSearch(space, self.feature_mask, is_exact=False)
