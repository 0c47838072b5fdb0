"""Properties of the points, estimated from a sample. They only guide the choice of a backend."""

import numpy as np

from knngui.array_types import FloatArray
from knngui.classifier.array_utils import sum_row_squares
from knngui.classifier.neighbors.backends.coordinates import CoordinateSystem
from knngui.classifier.neighbors.deduplication import group_identical_rows
from knngui.parallel import limit_blas_threads

MAX_CLUSTER_COUNT = 40
MIN_SEPARATION_RATIO = 2.5


def estimate_intrinsic_dimension(system: CoordinateSystem) -> float:
    """In d dimensions, the distance to the j-th neighbor grows as j ** (1 / d)."""
    sample = system.embed_sample(2048)
    # One duplicate, at distance 0, would make the growth look infinite.
    sample = sample[np.sort(group_identical_rows(sample).first_rows)]
    if len(sample) < 10:
        return 0.0
    squared_distances = np.partition(compute_squared_distances(sample[:24], sample), 8)
    squared_distances = np.maximum(np.sort(squared_distances[:, :9])[:, 1:], 1e-300)
    growth = (
        np.median(np.log(squared_distances[:, -1:] / squared_distances[:, :-1]).mean(axis=1)) / 2
    )
    return 1 / max(float(growth), 1e-3)


def find_cluster_centers(system: CoordinateSystem) -> FloatArray | None:
    """Return shape (cluster_count, dimension) if the points form well-separated clusters.

    This is a farthest-first traversal, whose step drops sharply once it has reached every cluster.
    """
    # Of more points than clusters, two share a cluster, so they must be much closer than others.
    sample = system.embed_sample(MAX_CLUSTER_COUNT + 1)
    pair_distances = compute_squared_distances(sample, sample)[np.tril_indices(len(sample), -1)]
    if MIN_SEPARATION_RATIO**2 * pair_distances.min() > 2 * pair_distances.max():
        return None
    sample = system.embed_sample(8 * MAX_CLUSTER_COUNT)
    squared_distances = compute_squared_distances(sample, sample)
    seeds = [0]
    seed_distances = squared_distances[0]
    while len(seeds) < MAX_CLUSTER_COUNT:
        seeds.append(int(seed_distances.argmax()))
        previous_step = seed_distances.max()
        seed_distances = np.minimum(seed_distances, squared_distances[seeds[-1]])
        if MIN_SEPARATION_RATIO**2 * seed_distances.max() < previous_step:
            clusters = squared_distances[seeds].argmin(axis=0)
            return np.array(
                [sample[clusters == index].mean(axis=0) for index in np.unique(clusters)]
            )
    return None


def compute_squared_distances(left: FloatArray, right: FloatArray) -> FloatArray:
    """Return shape (len(left), len(right)), from one matrix product."""
    with limit_blas_threads():
        products = left @ right.T
    squared_norms = sum_row_squares(left)[:, None] + sum_row_squares(right)
    squared_distances: FloatArray = np.maximum(squared_norms - 2 * products, 0)
    return squared_distances
