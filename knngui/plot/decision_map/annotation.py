"""A boxed text beside a point, fast enough to redraw on every mouse move."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox, IdentityTransform

from knngui.array_types import ByteArray, FloatArray
from knngui.plot.theme import Theme

PADDING_EMS = 0.4
CLEARANCE_EMS = 0.55
"""The distance kept from the center of a marker that must stay visible."""

GAPS_EMS = (1.2, 2.6, 4.5, 7)
_DIRECTIONS = np.array([(1, 1), (-1, 1), (1, -1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1)])
_CANDIDATE_DIRECTIONS = np.tile(_DIRECTIONS, (len(GAPS_EMS), 1))
_CANDIDATE_GAP_RANKS = np.repeat(np.arange(len(GAPS_EMS)), len(_DIRECTIONS))
_CANDIDATE_GAPS_EMS = (
    np.array(GAPS_EMS)[_CANDIDATE_GAP_RANKS] / np.linalg.norm(_CANDIDATE_DIRECTIONS, axis=1)
)[:, np.newaxis]


def create_boxed_text(text: str, theme: Theme) -> Text:
    box = {
        "boxstyle": "round,pad=0.3",
        "facecolor": theme.background_color,
        "edgecolor": theme.grid_color,
        "alpha": 0.92,
    }
    return Text(
        text=text,
        color=theme.text_color,
        horizontalalignment="center",
        verticalalignment="center",
        size=theme.font_size,
        bbox=box,
        zorder=6,
    )


class CachedAnnotation(Artist):
    """Text layout is slow, so on screen each text is rendered once and its bitmap is reused."""

    zorder = 6

    def __init__(self, axes: Axes, theme: Theme) -> None:
        super().__init__()
        self._host_axes = axes
        self._theme = theme
        self.text = ""
        self.drawn_pixels: FloatArray = np.empty((0, 2))
        self._anchor: FloatArray = np.zeros(2)
        self._offset_ems: FloatArray = np.zeros(2)
        axes.add_artist(self)

    def show_text(
        self, text: str, anchor: FloatArray, protected_points: FloatArray, other_points: FloatArray
    ) -> None:
        """Show `text` near `anchor` (2,), inside the axes. All points are data coordinates.

        The box never covers `protected_points` (n, 2): it is hidden if there is no such location.
        It covers as few `other_points` (m, 2) as it can.
        """
        self.text = text
        self._anchor = anchor
        pixels = self._host_axes.transData.transform(
            np.vstack([anchor, protected_points, other_points])
        )
        offsets = pixels[1:] - pixels[0]
        protected_count = len(protected_points)
        half_size = self._get_size() / 2
        em = self._get_em_pixels()
        centers = _CANDIDATE_DIRECTIONS * (_CANDIDATE_GAPS_EMS * em + half_size)
        half_width, half_height = half_size + CLEARANCE_EMS * em
        covered_mask = np.abs(offsets[:, 0] - centers[:, :1]) < half_width
        covered_mask &= np.abs(offsets[:, 1] - centers[:, 1:]) < half_height
        low, high = self._host_axes.bbox.get_points() - pixels[0]
        is_valid = ((centers >= low + half_size) & (centers <= high - half_size)).all(axis=1)
        is_valid &= ~covered_mask[:, :protected_count].any(axis=1)
        # Prefer the side away from the protected points, where no line leads.
        toward_points = np.sign(np.nansum(offsets[:protected_count], axis=0))
        costs = (
            0.6 * _CANDIDATE_GAP_RANKS
            + 0.9 * np.log1p(covered_mask[:, protected_count:].sum(axis=1))
            + 0.2 * _CANDIDATE_DIRECTIONS @ toward_points
        )
        self._offset_ems = centers[np.where(is_valid, costs, np.inf).argmin()] / em
        self.set_visible(bool(is_valid.any()))

    def get_window_extent(self, renderer: Any = None) -> Bbox:
        size = self._get_size()
        center = self._host_axes.transData.transform(self._anchor)
        lower_left = np.rint(center + self._offset_ems * self._get_em_pixels() - size / 2)
        return Bbox([lower_left, lower_left + size])

    def draw(self, renderer: Any) -> None:
        if not self.get_visible():
            return
        box = self.get_window_extent()
        self.drawn_pixels = box.get_points()
        if isinstance(renderer, RendererAgg):
            renderer.draw_image(renderer.new_gc(), box.x0, box.y0, self._get_bitmap())
        else:
            text = _create_pixel_text(self.text, self._theme, self._host_axes.figure)
            text.set_position(box.get_points().mean(axis=0))
            text.draw(renderer)

    def _get_em_pixels(self) -> float:
        return self._theme.font_size * self._host_axes.figure.dpi / 72

    def _get_size(self) -> FloatArray:
        return np.array(self._get_bitmap().shape[1::-1], float)

    def _get_bitmap(self) -> ByteArray:
        dpi = self._host_axes.figure.dpi
        return _render_bitmap(self.text, self._theme, dpi, tuple(rcParams["font.family"]))


def _create_pixel_text(text: str, theme: Theme, figure: Any) -> Text:
    artist = create_boxed_text(text, theme)
    artist.set(figure=figure, transform=IdentityTransform())
    return artist


@lru_cache(maxsize=512)
def _render_bitmap(
    text: str, theme: Theme, dpi: float, font_families: tuple[str, ...]
) -> ByteArray:
    """`font_families` is only a cache key: a new fallback font can change the glyphs."""
    artist = _create_pixel_text(text, theme, Figure(dpi=dpi))
    padding = PADDING_EMS * theme.font_size * dpi / 72
    width, height = np.ceil(artist.get_window_extent(RendererAgg(1, 1, dpi)).padded(padding).size)
    renderer = RendererAgg(int(width), int(height), dpi)
    artist.set_position((width / 2, height / 2))
    artist.draw(renderer)
    return np.array(renderer.buffer_rgba())[::-1].copy()
