"""Markers and lines that go straight to the renderer, since a drag redraws them on every move.

`Line2D` and `LineCollection` spend several times as long on their properties as on drawing.
"""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, IdentityTransform

from knngui.array_types import FloatArray
from knngui.plot.axes import get_marker_path

NO_POINTS: FloatArray = np.empty((0, 2))
_IDENTITY = IdentityTransform()


class Stroke(NamedTuple):
    """A line through `points` (n, 2), broken at NaN. Lengths are in typographic points."""

    points: FloatArray
    color: str
    width: float
    dashes: tuple[float, float] | None = None


class _Primitive(Artist):
    """`drawn_pixels` (n, 2) holds the device coordinates of the last draw."""

    zorder = 5

    def __init__(self, axes: Axes) -> None:
        super().__init__()
        self._host_axes = axes
        self.drawn_pixels = NO_POINTS
        axes.add_artist(self)

    def _create_context(self, renderer: Any, color: str, width: float) -> Any:
        context = renderer.new_gc()
        context.set_clip_rectangle(self._host_axes.bbox)
        context.set_foreground(color)
        context.set_linewidth(width)
        return context


class MarkerSet(_Primitive):
    """Equal markers at `points` (n, 2), in data coordinates. `face_color` None is hollow."""

    def __init__(
        self,
        axes: Axes,
        marker: str,
        size: float,
        face_color: str | None,
        edge_color: str,
        edge_width: float,
    ) -> None:
        super().__init__(axes)
        self.points = NO_POINTS
        self.face_color = face_color
        self._path = get_marker_path(marker)
        self._size = size
        self._edge = (edge_color, edge_width)

    def draw(self, renderer: Any) -> None:
        self.drawn_pixels = NO_POINTS
        if not (len(self.points) and self.get_visible()):
            return
        self.drawn_pixels = self._host_axes.transData.transform(self.points)
        context = self._create_context(renderer, *self._edge)
        context.set_joinstyle("bevel")
        context.set_snap(False)
        scale = Affine2D().scale(renderer.points_to_pixels(self._size))
        face_color = self.face_color and to_rgba(self.face_color)
        path = Path(self.drawn_pixels)
        renderer.draw_markers(context, self._path, scale, path, _IDENTITY, face_color)
        context.restore()


class StrokeSet(_Primitive):
    """`strokes`, whose points are data coordinates."""

    def __init__(self, axes: Axes) -> None:
        super().__init__(axes)
        self.strokes: list[Stroke] = []

    def draw(self, renderer: Any) -> None:
        self.drawn_pixels = NO_POINTS
        if not (self.strokes and self.get_visible()):
            return
        points = np.concatenate([stroke.points for stroke in self.strokes])
        self.drawn_pixels = self._host_axes.transData.transform(points)
        start = 0
        for stroke in self.strokes:
            context = self._create_context(renderer, stroke.color, stroke.width)
            context.set_dashes(0, stroke.dashes)
            end = start + len(stroke.points)
            renderer.draw_path(context, Path(self.drawn_pixels[start:end]), _IDENTITY)
            context.restore()
            start = end
