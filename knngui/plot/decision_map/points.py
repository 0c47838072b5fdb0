"""The rows in the viewport: markers, or a density image where they are too many.

Nothing here touches a figure, so it can run on a worker.
"""

from dataclasses import dataclass

import numpy as np
from matplotlib.colors import to_rgba_array

from knngui.analysis.decision_map.plane import Plane, Point2D
from knngui.array_types import BoolArray, ByteArray, FloatArray, IndexArray, IntArray
from knngui.plot.decision_map.viewport import Viewport
from knngui.plot.theme import Theme
from knngui.progress import ProgressCallback, ignore_progress

UNLABELLED_STYLE = -1
MAX_MARKERS = 4000
MAX_MARKERS_OVER_DENSITY = 1500
MAX_MINORITY_RATIO = 0.35
MAX_RARE_CLASS_RATIO = 0.125
"""A class is rare if it has at most this fraction of the largest class's rows."""

ROWS_PER_BATCH = 250_000
DENSITY_CELL_PIXELS = (2, 8)
MIN_FINE_CELLS = 1500
SPIRAL_SPACING_PIXELS = 2.5
SPIRAL_RADIUS_PIXELS = 11
GOLDEN_ANGLE = 2.39996


@dataclass(frozen=True, eq=False)
class Markers:
    """Table `rows` in drawing order, at `positions` (n, 2). The other arrays have shape (n,)."""

    rows: IndexArray
    positions: FloatArray
    style_indices: IndexArray
    rare_mask: BoolArray
    test_mask: BoolArray


@dataclass(frozen=True, eq=False)
class PointLayer:
    """The drawn rows. `pickable_rows` are the markers' rows and one row per density cell."""

    markers: Markers
    density_image: ByteArray | None
    pickable_rows: IndexArray
    pickable_positions: FloatArray

    @classmethod
    def from_plane(
        cls,
        plane: Plane,
        viewport: Viewport,
        class_style_indices: dict[str, int],
        theme: Theme,
        test_rows: IndexArray,
        progress: ProgressCallback = ignore_progress,
    ) -> PointLayer:
        dataset = plane.dataset
        labels = dataset.label_column.categories
        # Code -1, an unlabelled row, indexes the last entry.
        styles = [class_style_indices.get(name, UNLABELLED_STYLE) for name in labels.names]
        style_by_code = np.array([*styles, UNLABELLED_STYLE])
        size_by_name = dict(zip(dataset.classes, dataset.class_sizes.tolist(), strict=True))
        max_size = max(size_by_name.values(), default=0)
        size_by_code = np.array(
            [*(size_by_name.get(name, max_size) for name in labels.names), max_size]
        )
        is_rare_by_code = size_by_code <= max_size * MAX_RARE_CLASS_RATIO
        is_test_row = np.zeros(len(labels.codes), bool)
        is_test_row[test_rows[test_rows < len(is_test_row)]] = True

        rows = np.flatnonzero(viewport.contains(*(axis.positions for axis in plane.axes)))
        density_image = None
        cell_rows = rows[:0]
        if len(rows) > MAX_MARKERS:
            density_image, cell_rows = _render_density(
                plane, viewport, rows, labels.codes, style_by_code, theme, progress
            )
            rare_rows = (
                rows[is_rare_by_code[labels.codes][rows]] if is_rare_by_code.any() else rows[:0]
            )
            rare_rows = _shuffle_rows(rare_rows)
            rarest_first = np.argsort(size_by_code[labels.codes[rare_rows]], kind="stable")
            rows = np.union1d(
                rare_rows[rarest_first[:MAX_MARKERS_OVER_DENSITY]],
                _shuffle_rows(rows[is_test_row[rows]])[:MAX_MARKERS_OVER_DENSITY],
            )
        # Common classes are interleaved, so none hides another. Minority classes come last.
        rows = _shuffle_rows(rows)
        draw_keys = np.where(
            size_by_code <= max_size * MAX_MINORITY_RATIO, -size_by_code, -max_size
        )
        draw_keys = draw_keys[labels.codes[rows]]
        rows = rows[np.lexsort([is_test_row[rows], draw_keys])]
        codes = labels.codes[rows]
        positions = plane.get_row_positions(rows)
        positions += _spread_overlaps(positions, style_by_code[codes]) * viewport.pixel_size
        return cls(
            Markers(
                rows, positions, style_by_code[codes], is_rare_by_code[codes], is_test_row[rows]
            ),
            density_image,
            np.concatenate([rows, cell_rows]),
            np.vstack([positions, plane.get_row_positions(cell_rows)]),
        )

    def find_row(self, position: Point2D, viewport: Viewport, max_pixels: float) -> int | None:
        """Return the table row nearest to `position`, if it is within `max_pixels`."""
        offsets = (self.pickable_positions - position) / viewport.pixel_size
        squared_distances = np.square(offsets) @ np.ones(2)
        if not (squared_distances <= max_pixels**2).any():
            return None
        return int(self.pickable_rows[squared_distances.argmin()])


def _shuffle_rows(rows: IndexArray) -> IndexArray:
    """Order `rows` by a multiplicative hash, so that their relative order survives panning."""
    return rows[np.argsort(rows * 2654435761 % 2**32)]


def _spread_overlaps(positions: FloatArray, style_indices: IndexArray) -> FloatArray:
    """Return pixel offsets (n, 2) that arrange coincident rows of different classes in a spiral."""
    _, first_indices, groups, sizes = np.unique_all(positions @ (1, 1j))
    differs = (style_indices != style_indices[first_indices][groups]) & (
        style_indices != UNLABELLED_STYLE
    )
    is_mixed = np.bincount(groups, differs) > 0
    # The last row drawn, which is the rarest, is nearest to the true position.
    ranks = np.cumsum(sizes)[groups] - 1 - np.argsort(np.argsort(groups, kind="stable"))
    spacings = np.minimum(SPIRAL_SPACING_PIXELS, SPIRAL_RADIUS_PIXELS / np.sqrt(sizes)) * is_mixed
    radii = spacings[groups] * np.sqrt(ranks + 0.5)
    angles = ranks * GOLDEN_ANGLE
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def _render_density(
    plane: Plane,
    viewport: Viewport,
    rows: IndexArray,
    label_codes: IntArray,
    style_by_code: IndexArray,
    theme: Theme,
    progress: ProgressCallback,
) -> tuple[ByteArray, IndexArray]:
    """Return the density image of `rows`, and one row from each occupied cell.

    A cell has the mean color of its rows, and its opacity grows with their count.
    """
    colors = to_rgba_array([*theme.class_colors, theme.muted_color])
    color_by_code = np.where(style_by_code < 0, len(colors) - 1, style_by_code % (len(colors) - 1))
    used_colors, color_by_code = np.unique(color_by_code, return_inverse=True)
    colors = colors[used_colors]
    for cell_pixels in DENSITY_CELL_PIXELS:
        width, height = (max(1, length // cell_pixels) for length in viewport.size)
        counts = np.zeros(height * width * len(colors), np.int32)
        row_by_cell = np.full(height * width, -1)
        for start in range(0, len(rows), ROWS_PER_BATCH):
            progress(start / len(rows))
            batch = rows[start : start + ROWS_PER_BATCH]
            cells = _find_cells(plane, viewport, batch, 1, height) * width
            cells += _find_cells(plane, viewport, batch, 0, width)
            row_by_cell[cells] = batch
            bins = cells * len(colors) + color_by_code[label_codes[batch]]
            np.add.at(counts, bins, np.int32(1))
        occupied_cells = np.flatnonzero(row_by_cell >= 0)
        # Rows at a few distinct positions would be barely visible in fine cells.
        if len(occupied_cells) > MIN_FINE_CELLS:
            break
    cell_colors = counts.reshape(-1, len(colors))[occupied_cells] @ colors
    totals = cell_colors[:, 3].copy()
    cell_colors /= totals[:, np.newaxis]
    cell_colors[:, 3] = 0.5 + 0.5 * np.log1p(totals) / np.log1p(totals.max())
    image = np.zeros((height * width, 4), np.uint8)
    image[occupied_cells] = np.rint(cell_colors * 255)
    return image.reshape(height, width, 4), row_by_cell[occupied_cells]


def _find_cells(
    plane: Plane, viewport: Viewport, rows: IndexArray, axis_index: int, cell_count: int
) -> IndexArray:
    offsets = plane.axes[axis_index].positions[rows] - viewport.low[axis_index]
    cells = (offsets * (cell_count / viewport.span[axis_index])).astype(np.intp)
    return np.asarray(np.minimum(cells, cell_count - 1))
