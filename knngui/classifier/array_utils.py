"""Cache-sized iteration, reductions over short rows, and ragged arrays."""

import math
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
from numpy.typing import DTypeLike

from knngui.array_types import AnyArray, FloatArray, IndexArray
from knngui.parallel import get_worker_count, map_parallel

CACHE_VALUE_COUNT = 1 << 16
"""This many float64 values, and a few temporaries of that size, fit in one core's cache."""

MIN_PARALLEL_VALUE_COUNT = 1 << 18
"""One pass over fewer values takes less time than starting a thread."""

MAX_EINSUM_LENGTH = 8192
"""einsum splits a longer row at offsets that depend on the other rows, which changes rounding."""

CACHE_LINE_BYTES = 64
FULL_SLICE = slice(None)


def iterate_slices(count: int, size: int) -> Iterator[slice]:
    """Split `range(count)` into slices of at most `size`, and at least 1, items."""
    size = max(1, size)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def iterate_row_slices(
    row_count: int, column_count: int, value_count: int = CACHE_VALUE_COUNT
) -> Iterator[slice]:
    """Split the rows of a matrix into slices of about `value_count` values."""
    return iterate_slices(row_count, value_count // max(1, column_count))


def map_batches[Batch, Result](
    function: Callable[[Batch], Result], batches: list[Batch], total_value_count: int
) -> list[Result]:
    """Return `function(batch)` for each batch, on all cores if `total_value_count` is large."""
    if total_value_count < MIN_PARALLEL_VALUE_COUNT:
        return [function(batch) for batch in batches]
    # Adjacent batches go to one thread, so that threads do not wait on the same memory page.
    groups = iterate_slices(len(batches), -(-len(batches) // (4 * get_worker_count())))
    results = map_parallel(lambda group: [function(batch) for batch in batches[group]], groups)
    return list(chain.from_iterable(results))


def map_row_slices[Result](
    function: Callable[[slice], Result], row_count: int, column_count: int
) -> list[Result]:
    """Return `function(rows)` for each cache-sized slice of the rows of a matrix."""
    row_slices = list(iterate_row_slices(row_count, column_count))
    return map_batches(function, row_slices, row_count * column_count)


def map_column_batches[Result](
    function: Callable[[IndexArray, FloatArray], Result],
    matrix: FloatArray,
    column_indices: IndexArray,
) -> list[Result]:
    """Return `function(indices, values)` for batches of `column_indices`.

    `values` is a copy of those columns, of shape (len(indices), row_count).
    """
    row_count = len(matrix)

    def process_batch(batch: slice) -> Result:
        indices = column_indices[batch]
        values = np.empty((len(indices), row_count))
        for rows in iterate_row_slices(row_count, len(indices), CACHE_VALUE_COUNT // 4):
            values[:, rows] = matrix[rows].T[indices]
        return function(indices, values)

    # Adjacent columns share cache lines, so they are read together.
    batch_size = min(16, len(column_indices) // (2 * get_worker_count()))
    batch_size = max(batch_size, 4 * CACHE_VALUE_COUNT // row_count)
    batch_size = min(batch_size, 64 * CACHE_VALUE_COUNT // row_count)
    return map_parallel(process_batch, iterate_slices(len(column_indices), batch_size))


def create_aligned_array(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> AnyArray:
    """Return an empty array that starts on a cache line, which SIMD loops process faster."""
    byte_count = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.empty(byte_count + CACHE_LINE_BYTES, dtype=np.uint8)
    offset = -buffer.__array_interface__["data"][0] % CACHE_LINE_BYTES
    return buffer[offset : offset + byte_count].view(dtype).reshape(shape)


def take_rows(matrix: AnyArray, row_indices: IndexArray) -> AnyArray:
    """Return `matrix[row_indices]`, as a view if the indices are consecutive."""
    count = len(row_indices)
    is_dense = count and row_indices[-1] - row_indices[0] == count - 1
    if is_dense and (row_indices[1:] > row_indices[:-1]).all():
        return matrix[row_indices[0] : row_indices[-1] + 1]
    return matrix.take(row_indices, axis=0)


def reduce_columns(operation: np.ufunc, matrix: AnyArray) -> AnyArray:
    """Return `operation.reduce(matrix)`. numpy is slow on short rows, so rows are concatenated."""
    row_count, column_count = matrix.shape
    rows_per_line = 2048 // column_count
    if rows_per_line > 1 and row_count > 4 * rows_per_line and matrix.flags.c_contiguous:
        end = row_count - row_count % rows_per_line
        lines = matrix[:end].reshape(-1, rows_per_line * column_count)
        reduced = operation.reduce(lines, dtype=matrix.dtype)
        matrix = np.concatenate([reduced.reshape(rows_per_line, column_count), matrix[end:]])
    result: AnyArray = operation.reduce(matrix, dtype=matrix.dtype)
    return result


def apply_row_inplace(operation: np.ufunc, matrix: FloatArray, row: FloatArray) -> None:
    """Compute `matrix = operation(matrix, row)` in place, by column if the rows are short."""
    if len(row) > 4 or len(matrix) < 256:
        operation(matrix, row, out=matrix)
    else:
        for column, value in zip(matrix.T, row, strict=True):
            operation(column, value, out=column)


def sum_rows(matrix: AnyArray) -> AnyArray:
    return _sum_row_products("ij->i", matrix)


def sum_row_squares(matrix: AnyArray) -> AnyArray:
    return _sum_row_products("ij,ij->i", matrix, matrix)


def _sum_row_products(subscripts: str, *matrices: AnyArray) -> AnyArray:
    """Unlike sum(axis=1), einsum is fast on short rows."""
    sums: AnyArray = np.einsum(subscripts, *(matrix[:, :MAX_EINSUM_LENGTH] for matrix in matrices))
    if matrices[0].shape[1] > MAX_EINSUM_LENGTH:
        remainders = (matrix[:, MAX_EINSUM_LENGTH:] for matrix in matrices)
        sums += _sum_row_products(subscripts, *remainders)
    return sums


def concatenate_ranges(starts: IndexArray, lengths: IndexArray) -> IndexArray:
    """Return the concatenation of `range(start, start + length)` for each pair."""
    offsets = np.cumsum(lengths) - lengths
    indices: IndexArray = np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())
    return indices


def pad_ragged_rows(values: AnyArray, lengths: IndexArray, fill_value: float) -> AnyArray:
    """Reshape concatenated rows of the given `lengths` to (len(lengths), max(lengths))."""
    max_length = lengths.max()
    if max_length * len(lengths) == len(values):
        return values.reshape(len(lengths), max_length)
    value_mask = np.arange(max_length) < lengths[:, None]
    matrix = np.full(value_mask.shape, fill_value, dtype=values.dtype)
    matrix[value_mask] = values
    return matrix


def find_run_starts(sorted_values: AnyArray) -> IndexArray:
    """Return the indices at which a new value begins in `sorted_values`."""
    return np.flatnonzero(np.concatenate([[True], sorted_values[1:] != sorted_values[:-1]]))
