"""The scorers and the tile shape of a tiled search, for each metric."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from knngui.array_types import IndexArray
from knngui.classifier.metrics import MetricSpace
from knngui.classifier.neighbors.backends.coordinates import CoordinateSystem
from knngui.classifier.neighbors.backends.data_profile import (
    find_cluster_centers,
)
from knngui.classifier.neighbors.backends.partitioned_search import PartitionedSearch
from knngui.classifier.neighbors.backends.protocol import SearchBackend, TileScorer
from knngui.classifier.neighbors.backends.scorers.euclidean import EuclideanScorer
from knngui.classifier.neighbors.backends.scorers.manhattan_int16 import (
    QuantizedManhattanScorer,
    is_quantization_accurate,
)
from knngui.classifier.neighbors.backends.scorers.masked_cosine import MaskedCosineScorer
from knngui.classifier.neighbors.backends.scorers.minkowski import MinkowskiScorer
from knngui.classifier.neighbors.backends.tiled_search import TiledSearch, TileShape

MIN_BFLOAT16_DIMENSION = 60
MIN_BFLOAT16_POINT_COUNT = 4000
MIN_PARTITIONED_POINT_COUNT = 5000
MIN_PARTITIONED_PAIR_COUNT = 20_000_000


def create_masked_cosine_search(space: MetricSpace) -> TiledSearch:
    """For cosine queries with missing values, whose norms depend on the missing features."""
    shape = TileShape(32, 64, 256, pair_nanoseconds=1 + space.points.shape[1] / 32)
    factories = _create_scorer_factories(MaskedCosineScorer, space)
    return TiledSearch(np.arange(len(space)), factories, shape)


def create_euclidean_search(
    system: CoordinateSystem, has_missing: bool, query_count: int
) -> SearchBackend:
    """This also serves cosine distance, whose coordinates are unit vectors."""
    point_indices = np.arange(len(system.space))
    is_large = len(point_indices) >= MIN_PARTITIONED_POINT_COUNT
    is_large &= len(point_indices) * query_count >= MIN_PARTITIONED_PAIR_COUNT
    can_partition = is_large and not (has_missing or system.coded_features)
    centers = find_cluster_centers(system) if can_partition else None
    if centers is None:
        return _create_product_search(system, has_missing, point_indices)
    return PartitionedSearch(
        system,
        centers,
        lambda members: _create_product_search(system.center_on(members), has_missing, members),
    )


def _create_product_search(
    system: CoordinateSystem, has_missing: bool, point_indices: IndexArray
) -> TiledSearch:
    dimension = system.dimension
    factories = _create_scorer_factories(EuclideanScorer, system, has_missing)
    # Coarser scores leave more candidates to rerank, which pays only among many points.
    is_large = (
        dimension >= MIN_BFLOAT16_DIMENSION and len(point_indices) >= MIN_BFLOAT16_POINT_COUNT
    )
    if is_large and not (has_missing or system.coded_features):
        from knngui.classifier.neighbors.backends.scorers import euclidean_bfloat16

        if euclidean_bfloat16.is_faster_than_float32(dimension):
            factories.insert(0, partial(euclidean_bfloat16.Bfloat16EuclideanScorer, system))
    pair_nanoseconds = 0.3 + dimension / 64 + len(system.coded_features)
    return TiledSearch(point_indices, factories, TileShape(32, 24, 1024, pair_nanoseconds))


def create_minkowski_search(system: CoordinateSystem, has_missing: bool) -> TiledSearch:
    power = system.space.metric.power
    factories = _create_scorer_factories(MinkowskiScorer, system)
    is_plain = not (has_missing or system.coded_features)
    if power == 1 and is_plain and is_quantization_accurate(system):
        factories.insert(0, partial(QuantizedManhattanScorer, system))
    feature_count = system.dimension + len(system.coded_features)
    pair_nanoseconds = feature_count * (0.2 if power in (1, np.inf) else 7)
    shape = TileShape(16, 512, 128, pair_nanoseconds)
    return TiledSearch(np.arange(len(system.space)), factories, shape)


def _create_scorer_factories(
    scorer_type: Callable[..., TileScorer], *arguments: Any
) -> list[Callable[[IndexArray], TileScorer]]:
    return [partial(scorer_type, *arguments, dtype) for dtype in (np.float32, np.float64)]
