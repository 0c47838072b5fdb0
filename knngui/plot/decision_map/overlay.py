"""The artists that follow the pointer: the query point, its neighbors and the k-th distance."""

from collections import defaultdict
from enum import IntEnum

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from knngui.analysis import Prediction
from knngui.analysis.decision_map.contour import compute_neighborhood_contour
from knngui.analysis.decision_map.plane import Point2D
from knngui.array_types import FloatArray, IndexArray
from knngui.messages.prediction import format_distance, format_votes
from knngui.plot.axes import register_fallback_fonts
from knngui.plot.decision_map.annotation import CachedAnnotation, create_boxed_text
from knngui.plot.decision_map.primitives import NO_POINTS, MarkerSet, Stroke, StrokeSet
from knngui.plot.decision_map.scene import Scene
from knngui.plot.decision_map.viewport import Viewport
from knngui.text import elide_text

MAX_LINES = 1000
MAX_FULL_WIDTH_LINES = 15
CONTOUR_DASHES = (4.4, 2.75)
MAX_LINE_LABELS = 12
LINE_LABEL_FRACTIONS = (0.8, 0.6, 0.4, 1.3, 1.6, 2.0)
MIN_ROWS_FOR_NEIGHBOR_DOTS = 1000
"""Among this many rows, a line alone does not show at which row it ends."""

MIN_ANNOTATED_WIDTH_EMS = 22
MAX_ANNOTATION_OBSTACLES = 300
POINTS_PER_NAME = 30
STAR_RADIUS_EMS = 1.5


class Step(IntEnum):
    """The five steps of the algorithm."""

    MEASURE = 1
    SORT = 2
    SELECT = 3
    COUNT = 4
    DECIDE = 5


class Overlay:
    """The top layer of the map of `scene`."""

    def __init__(self, axes: Axes, scene: Scene) -> None:
        self._axes = axes
        self.scene = scene
        theme = scene.theme
        text_color = theme.text_color
        background = theme.background_color
        scale = theme.font_size / 10
        self.contour = StrokeSet(axes)
        self.lines = StrokeSet(axes)
        self._neighbor_dots = MarkerSet(axes, "o", 3.5 * scale, text_color, background, 0.6)
        self._guide_line = StrokeSet(axes)
        self._halo = MarkerSet(axes, "*", 26 * scale, background, background, 0)
        self.star = MarkerSet(axes, "*", 21 * scale, None, text_color, 1)
        self._hover_ring = MarkerSet(axes, "o", 17 * scale, None, text_color, 1.2)
        self._primitives = (
            self.contour,
            self.lines,
            self._neighbor_dots,
            self._guide_line,
            self._halo,
            self.star,
            self._hover_ring,
        )
        self.annotation = CachedAnnotation(axes, theme)
        self.annotation.set_visible(False)
        self._line_labels: list[Artist] = []

    @property
    def artists(self) -> list[Artist]:
        """In drawing order."""
        return [*self._primitives, self.annotation, *self._line_labels]

    def get_drawn_bounds(self) -> FloatArray:
        """Return the corners (2, 2), in device pixels, of a box around what was last drawn."""
        parts = [primitive.drawn_pixels for primitive in self._primitives]
        parts += [label.get_window_extent().get_points() for label in self._line_labels]
        if self.annotation.get_visible():
            parts.append(self.annotation.drawn_pixels)
        pixels = np.concatenate(parts)
        padding = self._get_star_radius()
        figure_size = self._axes.figure.bbox.max
        low = np.fmin.reduce(pixels, initial=np.inf) - padding
        high = np.fmax.reduce(pixels, initial=-np.inf) + padding
        bounds: FloatArray = np.clip([np.minimum(low, high), high], 0, figure_size)
        return bounds

    def show_hovered_rows(self, rows: IndexArray) -> None:
        self._hover_ring.points = self._to_data(self.scene.plane.get_row_positions(rows))

    def show_query_point(
        self, position: Point2D, viewport: Viewport, color: str | None = None
    ) -> None:
        """Show only the point: as a star, or as a line if one coordinate is NaN."""
        self.contour.strokes = []
        self.lines.strokes = []
        self._neighbor_dots.points = NO_POINTS
        self.annotation.set_visible(False)
        while self._line_labels:
            self._line_labels.pop().remove()
        color = color or self.scene.theme.muted_color
        missing_mask = np.isnan(position)
        missing_count = np.count_nonzero(missing_mask)
        ends = self._to_data(np.where(missing_mask, viewport.bounds, position))
        self._guide_line.strokes = [Stroke(ends, color, 2.5)] if missing_count == 1 else []
        self.star.points = NO_POINTS if missing_count else ends[:1]
        self.star.face_color = color
        self._halo.points = self.star.points

    def show_prediction(
        self,
        prediction: Prediction,
        position: Point2D,
        viewport: Viewport,
        step: Step = Step.DECIDE,
    ) -> None:
        """Show `prediction` as it stands after `step`.

        Before `Step.SELECT`, the neighbors of `prediction` are the rows to be measured.
        """
        is_decided = step == Step.DECIDE
        color = self._get_class_color(prediction.label) if is_decided else None
        self.show_query_point(position, viewport, color)
        plane = self.scene.plane
        theme = self.scene.theme
        end_positions = plane.get_row_positions(prediction.neighbor_rows[:MAX_LINES])
        starts = self._to_data(np.where(np.isnan(position), end_positions, position))
        ends = self._to_data(end_positions)
        self._show_lines(prediction, starts, ends, step)
        if step < Step.SELECT:
            self._label_lines(prediction, starts, ends, step)
            return
        if len(plane.dataset.y) > MIN_ROWS_FOR_NEIGHBOR_DOTS:
            self._neighbor_dots.points = ends
        contour = compute_neighborhood_contour(plane, prediction, viewport.bounds)
        if len(contour):
            stroke = Stroke(self._to_data(contour), theme.text_color, 1.1, CONTOUR_DASHES)
            self.contour.strokes = [stroke]
        has_room = viewport.size[0] > MIN_ANNOTATED_WIDTH_EMS * theme.font_size * 96 / 72
        if is_decided and has_room and len(self.star.points) and not viewport.excludes(position):
            self._annotate_star(prediction, ends)

    def _show_lines(
        self, prediction: Prediction, starts: FloatArray, ends: FloatArray, step: Step
    ) -> None:
        """Draw one stroke for each style. A negative vote is dotted."""
        ranks_by_style: dict[tuple[str, bool], list[int]] = defaultdict(list)
        if step < Step.COUNT:
            ranks_by_style[self.scene.theme.muted_color, False] = list(range(len(ends)))
        else:
            for rank, vote in enumerate(prediction.explanation.votes[: len(ends)].tolist()):
                color = self._get_class_color(prediction.neighbor_labels[rank])
                ranks_by_style[color, vote < 0].append(rank)
        segments = np.full((len(ends), 3, 2), np.nan)
        segments[:, 0] = starts
        segments[:, 1] = ends
        width = 1.2 if len(ends) <= MAX_FULL_WIDTH_LINES or step < Step.SELECT else 0.7
        dots = (width, 1.65 * width)
        self.lines.strokes = [
            Stroke(segments[ranks].reshape(-1, 2), color, width, dots if is_negative else None)
            for (color, is_negative), ranks in ranks_by_style.items()
        ]

    def _annotate_star(self, prediction: Prediction, neighbor_points: FloatArray) -> None:
        scene = self.scene
        text = f"{elide_text(prediction.label, 20)}\n{format_votes(prediction)}"
        register_fallback_fonts([text])
        positions = scene.points.markers.positions if scene.points else np.empty((0, 2))
        obstacles = [positions[:: 1 + len(positions) // MAX_ANNOTATION_OBSTACLES]]
        if scene.row_names:
            # Points along each name make it far more costly to cover than one marker.
            corners = np.array([name.box.get_points() for name in scene.row_names])
            pixels = np.linspace(corners[:, 0], corners[:, 1], POINTS_PER_NAME).reshape(-1, 2)
            obstacles.append(scene.viewport.low + pixels * scene.viewport.pixel_size)
        self.annotation.show_text(
            text, self.star.points[0], neighbor_points, self._to_data(np.vstack(obstacles))
        )

    def _label_lines(
        self, prediction: Prediction, starts: FloatArray, ends: FloatArray, step: Step
    ) -> None:
        """Write each line's distance or rank on it, or just past its end, where there is room."""
        theme = self.scene.theme
        transform = self._axes.transData
        start_pixels = transform.transform(starts)
        end_pixels = transform.transform(ends)
        occupied_boxes = [Bbox([start_pixels[0]] * 2).padded(self._get_star_radius() * 0.75)]
        for rank in range(min(MAX_LINE_LABELS, len(ends))):
            if np.isnan(ends[rank]).any():
                continue
            distance = prediction.explanation.distances[rank]
            text = format_distance(distance) if step == Step.MEASURE else f"{rank + 1}"
            label = self._axes.add_artist(create_boxed_text(text, theme))
            label.set(size=theme.font_size * 0.85)
            # Lines to one cluster are nearly parallel, so each label tries several locations.
            for fraction in LINE_LABEL_FRACTIONS:
                pixel = start_pixels[rank] + (end_pixels[rank] - start_pixels[rank]) * fraction
                label.set(position=transform.inverted().transform(pixel))
                box = label.get_window_extent().padded(3)
                is_inside = self._axes.bbox.contains(*box.min) and self._axes.bbox.contains(
                    *box.max
                )
                if is_inside and not box.count_overlaps(occupied_boxes):
                    occupied_boxes.append(box)
                    self._line_labels.append(label)
                    break
            else:
                label.remove()

    def _get_class_color(self, name: str) -> str:
        style_index = self.scene.class_style_indices.get(name)
        theme = self.scene.theme  # a new class has no style until the next scene
        return theme.muted_color if style_index is None else theme.get_class_color(style_index)

    def _get_star_radius(self) -> float:
        return STAR_RADIUS_EMS * self.scene.theme.font_size * self._axes.figure.dpi / 72

    def _to_data(self, positions: FloatArray) -> FloatArray:
        return self.scene.plane.to_data_coordinates(positions)
