"""Saved pixels of the map, so that a change redraws only its own layer and those above it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QImage, QPainter

from knngui.plot.decision_map.artists import Layer, MapArtists
from knngui.ui.widgets.plot_canvas import PlotCanvas


@contextmanager
def hide_layers(artists: MapArtists) -> Iterator[None]:
    """Leave only the background visible: the legend and the caption."""
    hidden = [artist for layer in Layer for artist in artists.get_layer_artists(layer)]
    for artist in hidden:
        artist.set_visible(False)
    try:
        yield
    finally:
        for artist in hidden:
            artist.set_visible(True)


class BlitCache:
    """Create it directly after a full draw inside `hide_layers`."""

    def __init__(self, canvas: PlotCanvas, artists: MapArtists) -> None:
        self._canvas = canvas
        self._artists = artists
        self._pixels_below: dict[Layer, Any] = {Layer.AXES: self._copy_pixels()}
        self._outdated_layer: Layer | None = Layer.AXES
        self._overlay_box = (0.0, 0.0, 0.0, 0.0)
        """The left, top, right and bottom of the drawn overlay, in device pixels."""
        self.draw_outdated_layers()

    def invalidate_layer(self, layer: Layer) -> None:
        """Schedule a repaint, which must call `paint_canvas`."""
        is_current = self._outdated_layer is None
        self._outdated_layer = min(layer, self._outdated_layer or layer)
        if is_current and layer is Layer.OVERLAY:
            # The overlay's new extent is known only once it is drawn.
            self._update_overlay_box()
            self.draw_outdated_layers()
            self._update_overlay_box()
        else:
            self._canvas.update()

    def paint_canvas(self, rect: QRect) -> None:
        """Matplotlib's own partial repaint leaves seams at fractional device pixel ratios."""
        self.draw_outdated_layers()
        pixels = self._canvas.get_renderer().buffer_rgba()
        height, width, _ = pixels.shape
        image = QImage(pixels, width, height, QImage.Format.Format_RGBX8888)
        image.setDevicePixelRatio(self._canvas.device_pixel_ratio)
        with QPainter(self._canvas) as painter:
            painter.eraseRect(rect)  # The image may be a pixel smaller than the canvas.
            painter.drawImage(0, 0, image)

    def draw_outdated_layers(self) -> None:
        first_layer = self._outdated_layer
        if first_layer is None:
            return
        self._outdated_layer = None
        if first_layer is Layer.OVERLAY:
            self._canvas.restore_region(self._pixels_below[first_layer], self._overlay_box, (0, 0))
        else:
            self._canvas.restore_region(self._pixels_below[first_layer])
        renderer = self._canvas.get_renderer()
        for layer in Layer:
            if layer > first_layer:
                self._pixels_below[layer] = self._copy_pixels()
            if layer >= first_layer:
                for artist in self._artists.get_layer_artists(layer):
                    artist.draw(renderer)
        (left, bottom), (right, top) = self._artists.overlay.get_drawn_bounds().tolist()
        self._overlay_box = (left, renderer.height - top, right, renderer.height - bottom)

    def _update_overlay_box(self) -> None:
        left, top, right, bottom = (x / self._canvas.device_pixel_ratio for x in self._overlay_box)
        self._canvas.update(QRectF(left, top, right - left, bottom - top).toAlignedRect())

    def _copy_pixels(self) -> Any:
        return self._canvas.copy_from_bbox(self._canvas.figure.bbox)
