"""The matplotlib artists of a scene."""

from enum import IntEnum

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import IdentityTransform

from knngui.analysis.decision_map.axis import BandAxis
from knngui.array_types import ByteArray, IndexArray
from knngui.plot.axes import create_axes, get_marker_path, register_fallback_fonts
from knngui.plot.decision_map.layout import CAPTION_FONT_SCALE, get_em_pixels
from knngui.plot.decision_map.overlay import Overlay
from knngui.plot.decision_map.points import UNLABELLED_STYLE, Markers
from knngui.plot.decision_map.raster_image import RasterImage
from knngui.plot.decision_map.scene import ROW_NAME_FONT_SCALE, Scene
from knngui.plot.decision_map.viewport import Viewport
from knngui.plot.theme import get_marker

MAX_HIGHLIGHTS = 2000
MAX_SCANNED_HIGHLIGHTS = 100_000
MAX_FULL_SIZE_HIGHLIGHTS = 200
MARKER_POINTS_BY_COUNT = ((20, 300, 3000), (9.5, 6.5, 4))
MIN_RARE_MARKER_POINTS = 6
MAX_OPAQUE_MARKERS = 300
MAX_OUTLINED_MARKERS = 1000


class Layer(IntEnum):
    """The parts of a map that a canvas can redraw separately, from the bottom up."""

    AXES = 1
    SCENE = 2
    HIGHLIGHTS = 3
    OVERLAY = 4


class MapArtists:
    """Draws scenes on `figure`."""

    def __init__(self, figure: Figure, scene: Scene) -> None:
        theme = scene.theme
        register_fallback_fonts(axis.name for axis in scene.plane.axes)
        self.axes = create_axes(figure, theme)
        self.axes.set_autoscale_on(False)
        self.scene = scene
        self._scene_artists: list[Artist] = []
        self._has_bands = any(isinstance(axis, BandAxis) for axis in scene.plane.axes)
        self._caption: Artist | None = None
        self._apply_layout(scene)
        self.overlay = Overlay(self.axes, scene)
        self._misclassified = Line2D([], [], ls="", marker="x", color=theme.text_color)
        self._selected = Line2D([], [], ls="", marker="o", mfc="none", mec=theme.text_color)
        for line in (self._misclassified, self._selected):
            self.axes.add_line(line).set_zorder(3)
        self.show_scene(scene)

    def can_show(self, scene: Scene) -> bool:
        """Return True if `scene` can be shown on the existing axes."""
        return (
            scene.plane.signature == self.scene.plane.signature and scene.theme == self.scene.theme
        )

    def show_scene(self, scene: Scene) -> None:
        if scene.layout != self.scene.layout:
            self._apply_layout(scene)
        self.scene = scene
        self.overlay.scene = scene
        while self._scene_artists:
            self._scene_artists.pop().remove()
        if scene.region_image is not None:
            self._add_image(scene.region_image)
        if scene.points:
            if scene.points.density_image is not None:
                self._add_image(scene.points.density_image)
            self._add_markers(scene.points.markers, scene.points.density_image is not None)
        self._add_row_names()
        self.set_viewport(scene.viewport)

    def set_viewport(self, viewport: Viewport) -> None:
        """Change the axis limits. The scene's layers still cover only the scene's own viewport."""
        self.viewport = viewport
        (left, bottom), (right, top) = self.scene.plane.to_data_coordinates(viewport.bounds)
        self.axes.set_xlim(left, right)
        self.axes.set_ylim(bottom, top)
        for text in self.axes.texts:  # FreeType overflows on text that is far outside the figure
            x, y = text.get_position()
            text.set_visible(left <= x <= right and bottom <= y <= top)

    def get_layer_artists(self, layer: Layer) -> list[Artist]:
        """Return the visible artists of `layer`, in drawing order."""
        artists: list[Artist]
        # An axis with bands belongs to the scene, since its grid lines lie above the regions.
        axis_artists: list[Artist] = [self.axes.xaxis, self.axes.yaxis]
        match layer:
            case Layer.AXES:
                artists = [] if self._has_bands else axis_artists
            case Layer.SCENE:
                artists = [*self._scene_artists, *self.axes.spines.values()]
                artists += axis_artists if self._has_bands else []
                artists.sort(key=Artist.get_zorder)
            case Layer.HIGHLIGHTS:
                artists = [self._misclassified, self._selected]
            case Layer.OVERLAY:
                artists = self.overlay.artists
        return [artist for artist in artists if artist.get_visible()]

    def highlight_rows(self, selected_rows: IndexArray, misclassified_rows: IndexArray) -> None:
        plane = self.scene.plane
        for line, rows, size in (
            (self._selected, selected_rows, 14),
            (self._misclassified, misclassified_rows, 9),
        ):
            positions = plane.get_row_positions(rows[:: 1 + len(rows) // MAX_SCANNED_HIGHLIGHTS])
            positions = positions[self.viewport.contains(*positions.T)]
            positions = positions[:: 1 + len(positions) // MAX_HIGHLIGHTS]
            scale = self.scene.theme.font_size / 10
            scale *= 1 if len(positions) < MAX_FULL_SIZE_HIGHLIGHTS else 0.5
            line.set(data=plane.to_data_coordinates(positions).T, ms=size * scale, mew=1.6 * scale)

    def _apply_layout(self, scene: Scene) -> None:
        layout = scene.layout
        layout.apply(self.axes, scene.plane, scene.theme)
        if self._caption:
            self._caption.remove()
        register_fallback_fonts([layout.caption])
        self._caption = self.axes.figure.text(
            0.5,
            0.3 * get_em_pixels(scene.theme) / layout.figure_size[1],
            layout.caption,
            color=scene.theme.muted_color,
            size=scene.theme.font_size * CAPTION_FONT_SCALE,
            ha="center",
            va="bottom",
        )

    def _add_image(self, pixels: ByteArray) -> None:
        corners = self.scene.plane.to_data_coordinates(self.scene.viewport.bounds)
        self._scene_artists.append(self.axes.add_image(RasterImage(self.axes, pixels, corners)))

    def _add_markers(self, markers: Markers, is_over_density: bool) -> None:
        """Training rows are filled. Test rows and unlabelled rows are hollow."""
        theme = self.scene.theme
        count = len(markers.rows)
        if not count:
            return
        styles, style_ranks = np.unique(markers.style_indices, return_inverse=True)
        is_unlabelled = styles == UNLABELLED_STYLE
        paths = [get_marker_path(get_marker(max(0, style))) for style in styles.tolist()]
        palette = to_rgba_array([*theme.class_colors, theme.muted_color])
        colors = palette[np.where(is_unlabelled, -1, styles % len(theme.class_colors))][style_ranks]
        if count >= MAX_OPAQUE_MARKERS:
            colors[~markers.rare_mask, 3] = 0.85
        background = to_rgba_array(theme.background_color)
        is_hollow = is_unlabelled[style_ranks] | markers.test_mask
        width = np.interp(np.inf if is_over_density else count, *MARKER_POINTS_BY_COUNT)
        widths = np.where(markers.rare_mask, max(width, MIN_RARE_MARKER_POINTS), width)
        widths *= theme.font_size / 10
        has_outline = markers.rare_mask | (count < MAX_OUTLINED_MARKERS)
        collection = PathCollection(
            [paths[rank] for rank in style_ranks],
            sizes=widths**2,
            offsets=self.scene.plane.to_data_coordinates(markers.positions),
            offset_transform=self.axes.transData,
            transform=IdentityTransform(),
            facecolors=np.where(is_hollow[:, np.newaxis], background, colors),
            edgecolors=np.where(is_hollow[:, np.newaxis], colors, background),
            linewidths=np.where(
                markers.test_mask, widths / 5, np.where(is_hollow, 1, widths / 12 * has_outline)
            ),
            zorder=2,
        )
        self._scene_artists.append(self.axes.add_collection(collection, autolim=False))

    def _add_row_names(self) -> None:
        scene = self.scene
        register_fallback_fonts(name.text for name in scene.row_names)
        for name in scene.row_names:
            position = (
                scene.viewport.low + name.box.get_points().mean(axis=0) * scene.viewport.pixel_size
            )
            x, y = scene.plane.to_data_coordinates(position[np.newaxis])[0]
            text = self.axes.text(x, y, name.text, ha="center", va="center", clip_on=True)
            text.set(color=scene.theme.text_color, size=scene.theme.font_size * ROW_NAME_FONT_SCALE)
            self._scene_artists.append(text)
