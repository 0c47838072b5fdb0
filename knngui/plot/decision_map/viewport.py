"""The visible rectangle of the plane, and its size in pixels."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from knngui.analysis.decision_map.axis import BandAxis, LogAxis
from knngui.analysis.decision_map.plane import NO_POSITION, Plane, Point2D
from knngui.array_types import BoolArray, FloatArray

LINEAR_MARGIN = 0.1
LOG_MARGIN = 0.05
MIN_RELATIVE_SPAN = 1e-11
"""Relative to the coordinates. Below it, float64 cannot distinguish adjacent pixels."""

MAX_SPAN = 1e100


@dataclass(frozen=True)
class Viewport:
    """`center` and `span` are in axis positions; `size` is in device-independent pixels."""

    center: Point2D
    span: Point2D
    size: tuple[int, int] = (1, 1)

    @classmethod
    def from_plane(cls, plane: Plane, extra_position: Point2D = NO_POSITION) -> Viewport:
        """Return the viewport that contains every row and `extra_position`, with a margin."""
        center = []
        span = []
        for axis, extra in zip(plane.axes, extra_position, strict=True):
            low = np.fmin(axis.extent[0], extra)
            high = np.fmax(axis.extent[1], extra)
            length = (
                max(high - low, abs(low) * MIN_RELATIVE_SPAN) if high > low else max(2, abs(low))
            )
            margin = LOG_MARGIN if isinstance(axis, LogAxis) else LINEAR_MARGIN
            center.append((low + high) / 2)
            span.append(length if isinstance(axis, BandAxis) else length * (1 + 2 * margin))
        return cls(to_point(center), to_point(span))

    @cached_property
    def low(self) -> FloatArray:
        return np.array(self.center, np.float64) - np.array(self.span, np.float64) / 2

    @cached_property
    def high(self) -> FloatArray:
        return self.low + np.array(self.span, np.float64)

    @property
    def bounds(self) -> FloatArray:
        """Shape (2, 2): the lower left and the upper right position."""
        return np.array([self.low, self.high])

    @property
    def pixel_size(self) -> FloatArray:
        """The width and height of a pixel, in axis positions."""
        return np.array(self.span, np.float64) / np.array(self.size, np.float64)

    def resize(self, size: tuple[int, int], equal_aspect: bool) -> Viewport:
        """Stretch to `size`. With `equal_aspect`, widen one span so that pixels are square."""
        viewport = replace(self, size=size)
        if not equal_aspect:
            return viewport
        return replace(viewport, span=to_point(viewport.pixel_size.max() * np.array(size)))

    def crop(self, size: tuple[int, int]) -> Viewport:
        """Change to `size`, keeping `pixel_size` and the lower left corner."""
        if size == self.size:
            return self
        span = self.pixel_size * size
        return Viewport(to_point(self.low + span / 2), to_point(span), size)

    def zoom(self, factor: float, fixed_position: Point2D) -> Viewport:
        span = np.array(self.span) / factor
        min_span = np.abs(self.center) * MIN_RELATIVE_SPAN + 1 / MAX_SPAN
        if (span < min_span).any() or span.max() > MAX_SPAN:
            return self
        center = fixed_position + (np.array(self.center) - fixed_position) / factor
        return Viewport(to_point(center), to_point(span), self.size)

    def pan(self, pixel_offset: Point2D) -> Viewport:
        return replace(self, center=to_point(self.center + self.pixel_size * pixel_offset))

    def contains(self, x: FloatArray, y: FloatArray) -> BoolArray:
        left, bottom = self.low
        right, top = self.high
        mask: BoolArray = (x >= left) & (x < right) & (y >= bottom) & (y < top)
        return mask

    def excludes(self, position: Point2D) -> bool:
        """Return True if a coordinate of `position` is outside. NaN is never outside."""
        return bool(((position < self.low) | (position > self.high)).any())

    def to_pixels(self, positions: FloatArray) -> FloatArray:
        """Map `positions` (..., 2) to pixels from the lower left corner."""
        return (positions - self.low) / self.pixel_size

    def get_cell_centers(self, axis_index: int, cell_count: int) -> FloatArray:
        fractions = (np.arange(cell_count) + 0.5) / cell_count
        centers: FloatArray = self.low[axis_index] + fractions * self.span[axis_index]
        return centers


def to_point(values: FloatArray | list[float]) -> Point2D:
    return float(values[0]), float(values[1])
