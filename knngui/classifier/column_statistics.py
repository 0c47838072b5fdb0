"""The range of each column, with and without its outliers.

The central range of a column omits its lowest and highest 5%. A value is an outlier if it lies
beyond a fence that is `OUTLIER_FENCE_FACTOR` times that range's width outside it.
"""

from dataclasses import dataclass

import numpy as np

from knngui.array_types import AnyArray, BoolArray, FloatArray, IndexArray
from knngui.classifier.array_utils import (
    CACHE_VALUE_COUNT,
    create_aligned_array,
    iterate_slices,
    map_batches,
    map_column_batches,
    map_row_slices,
    reduce_columns,
)
from knngui.classifier.validation import validate_magnitudes
from knngui.parameters import MAX_MAGNITUDE

TAIL_DIVISOR = 20
"""One value in this many, at each end of a column, lies outside its central range."""

OUTLIER_FENCE_FACTOR = 3

ROWS_PER_GROUP = 16
"""Less than `TAIL_DIVISOR`, so that a column has more groups than values in one tail."""

VALUES_PER_LINE = 1024
"""A running minimum of this length stays in the first-level cache."""

EXTREMA_PER_TILE = 4 * CACHE_VALUE_COUNT // ROWS_PER_GROUP


@dataclass(frozen=True, eq=False)
class ColumnSummary:
    """Arrays of shape (column_count,). A column with only missing values has the range 0 to 0."""

    minimum: FloatArray
    maximum: FloatArray
    missing_counts: IndexArray
    outlier_free_mask: BoolArray
    """True if the column provably has no outlier. False means unknown."""


def summarize_columns(matrix: FloatArray, *, copy: bool) -> tuple[FloatArray, ColumnSummary]:
    """Return `matrix`, as a copy in row order if `copy`, and its summary, from one pass."""
    result = create_aligned_array(matrix.shape) if copy else matrix
    if copy and not matrix.flags.c_contiguous:
        map_row_slices(lambda rows: np.copyto(result[rows], matrix[rows]), *matrix.shape)
        matrix = result
    group_minima, group_maxima = _reduce_groups(matrix, result, np.minimum, np.maximum)
    minimum, maximum = map_batches(
        lambda arguments: reduce_columns(*arguments),
        [(np.minimum, group_minima), (np.maximum, group_maxima)],
        group_minima.size,
    )
    missing_counts = np.zeros(len(minimum), dtype=np.intp)
    if np.isnan(minimum).any():
        group_minima, group_maxima = _reduce_groups(result, result, np.fmin, np.fmax)
        minimum = reduce_columns(np.fmin, group_minima)
        maximum = reduce_columns(np.fmax, group_maxima)
        for counts in map_row_slices(lambda rows: _count(np.isnan(result[rows])), *result.shape):
            missing_counts += counts
        empty_mask = missing_counts == len(result)
        minimum[empty_mask] = 0.0
        maximum[empty_mask] = 0.0
    if minimum.min() < -MAX_MAGNITUDE or maximum.max() > MAX_MAGNITUDE:
        validate_magnitudes(result, "X")

    # If more than a tail of the groups reach beyond each end of [lower, upper], the central range
    # contains that interval. If its fences enclose the whole column, so do the real ones.
    inset = (maximum - minimum) * (0.5 - 0.505 / (2 * OUTLIER_FENCE_FACTOR + 1))
    lower = minimum + inset
    upper = maximum - inset
    fence_distance = OUTLIER_FENCE_FACTOR * (upper - lower)
    outlier_free_mask = (minimum >= lower - fence_distance) & (maximum <= upper + fence_distance)
    group_counts = map_batches(
        lambda arguments: _count(np.less_equal(*arguments)),
        [(group_minima, lower), (upper, group_maxima)],
        group_minima.size,
    )
    value_counts = len(result) - missing_counts
    outlier_free_mask &= np.minimum(*group_counts) > value_counts // TAIL_DIVISOR
    return result, ColumnSummary(minimum, maximum, missing_counts, outlier_free_mask)


def compute_robust_ranges(
    matrix: FloatArray, summary: ColumnSummary, numeric_mask: BoolArray
) -> tuple[FloatArray, FloatArray]:
    """Return the minimum and the maximum of each column, without the outliers of numeric ones."""
    value_counts = len(matrix) - summary.missing_counts
    minimum = summary.minimum.copy()
    maximum = summary.maximum.copy()

    def trim_columns(column_indices: IndexArray, values: FloatArray) -> None:
        values.sort()  # NaN sorts last. A partition would suffice, but is slow on equal values.
        indices = np.arange(len(column_indices))
        last_indices = value_counts[column_indices] - 1
        tail_sizes = value_counts[column_indices] // TAIL_DIVISOR
        lower = values[indices, tail_sizes]
        upper = values[indices, last_indices - tail_sizes]
        fence_distance = np.where(lower < upper, OUTLIER_FENCE_FACTOR * (upper - lower), np.inf)
        max_tail_size = tail_sizes.max()
        low_tails = values[:, :max_tail_size]
        high_tails = values[:, max(0, last_indices.min() - max_tail_size) :]
        low_outlier_counts = (low_tails < (lower - fence_distance)[:, None]).sum(axis=1)
        high_outlier_counts = (high_tails > (upper + fence_distance)[:, None]).sum(axis=1)
        minimum[column_indices] = values[indices, low_outlier_counts]
        maximum[column_indices] = values[indices, last_indices - high_outlier_counts]

    unknown_mask = numeric_mask & ~summary.outlier_free_mask & (value_counts >= TAIL_DIVISOR)
    map_column_batches(trim_columns, matrix, np.flatnonzero(unknown_mask))
    return minimum, maximum


def _reduce_groups(
    source: FloatArray, destination: FloatArray, min_function: np.ufunc, max_function: np.ufunc
) -> tuple[FloatArray, FloatArray]:
    """Copy `source` to `destination`, and return the minima and maxima of disjoint row groups.

    Both results have shape (group_count, column_count). numpy is slow on short rows, so the rows
    of a group are spaced apart, and each line of a tile holds one row from each of many groups.
    """
    row_count, column_count = source.shape
    full_group_count = row_count // ROWS_PER_GROUP
    minima = create_aligned_array((-(-row_count // ROWS_PER_GROUP), column_count))
    maxima = create_aligned_array(minima.shape)
    groups_per_line = VALUES_PER_LINE // column_count
    groups_per_line = groups_per_line // 8 * 8 or groups_per_line or 1  # Keeps the lines aligned.
    lines_per_tile = max(1, EXTREMA_PER_TILE // (groups_per_line * column_count))
    full_line_end = full_group_count - full_group_count % groups_per_line
    group_slices = [
        *iterate_slices(full_line_end, groups_per_line * lines_per_tile),
        slice(full_line_end, full_group_count),
        slice(full_group_count, len(minima)),
    ]
    column_slices = list(iterate_slices(max(column_count, EXTREMA_PER_TILE), EXTREMA_PER_TILE))

    def reduce_tile(tile_slices: tuple[slice, slice]) -> None:
        groups, columns = tile_slices
        rows = slice(groups.start * ROWS_PER_GROUP, groups.stop * ROWS_PER_GROUP)
        group_count = groups.stop - groups.start
        line_count = -(-group_count // groups_per_line)
        shape = (line_count, -1, group_count // line_count * column_count)
        tile = destination[rows].reshape(shape)[:, :, columns]
        if source is not destination:
            np.copyto(tile, source[rows].reshape(shape)[:, :, columns])
        min_function.reduce(tile, axis=1, out=minima[groups].reshape(line_count, -1)[:, columns])
        max_function.reduce(tile, axis=1, out=maxima[groups].reshape(line_count, -1)[:, columns])

    tiles = [
        (groups, columns)
        for groups in group_slices
        for columns in column_slices
        if groups.start < groups.stop
    ]
    map_batches(reduce_tile, tiles, source.size)
    return minima, maxima


def _count(mask: BoolArray) -> AnyArray:
    """Return the number of True values in each column, in the narrowest type that holds it."""
    counts = mask.view(np.uint8).astype(np.min_scalar_type(len(mask)), copy=False)
    return reduce_columns(np.add, counts)
