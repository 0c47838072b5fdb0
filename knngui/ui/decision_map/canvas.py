"""The interactive map. A worker computes its scene, and the query point is blitted over that."""

import textwrap
from dataclasses import replace

from matplotlib.figure import Figure
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import (
    QFocusEvent,
    QHideEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QShowEvent,
)

from knngui.analysis import Prediction
from knngui.analysis.decision_map.plane import NO_POSITION
from knngui.plot.axes import register_fallback_fonts
from knngui.plot.decision_map.artists import Layer, MapArtists
from knngui.plot.decision_map.layout import PIXELS_PER_INCH, get_em_pixels
from knngui.plot.decision_map.overlay import Step
from knngui.plot.theme import Theme
from knngui.state.workspace import Workspace
from knngui.text import elide_text
from knngui.ui.decision_map.blitting import BlitCache, hide_layers
from knngui.ui.decision_map.mouse_tools import MouseTools
from knngui.ui.decision_map.scene_controller import DEBOUNCE_MS, SceneController
from knngui.ui.theme import get_current_theme
from knngui.ui.widgets.plot_canvas import PlotCanvas

MAX_MEASURED_ROWS = 30
FOCUS_RING_PIXELS = 2
MAX_REASON_LENGTH = 500
CANCELLED_MESSAGE = "Stopped. Change a setting or a cell to draw the map again."


class MapCanvas(PlotCanvas):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Map")
        self._workspace = workspace
        self.controller = SceneController(workspace, self)
        self.mouse_tools = MouseTools(workspace, self, self.controller)
        self.artists: MapArtists | None = None
        self._blit_cache: BlitCache | None = None
        self._step = Step.DECIDE
        self._step_task_key = f"map step {id(self)}"
        self._shown_prediction: Prediction | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleDescription("Click, drag or use the arrow keys to move the unknown point")
        self.controller.scene_changed.connect(self._on_scene_changed)
        self.controller.viewport_changed.connect(self._on_viewport_changed)
        self.controller.query_moved.connect(self._on_query_moved)
        workspace.model_invalidated.connect(self._release_prediction)
        workspace.prediction_changed.connect(self._update_overlay)
        workspace.prediction_delayed.connect(self._update_overlay)
        workspace.hovered_rows.changed.connect(self._update_hovered_rows)
        workspace.selected_rows.changed.connect(self._update_highlights)
        workspace.misclassified_rows.changed.connect(self._update_highlights)

    def show_step(self, step: int) -> None:
        """Show the prediction as it stands after `step`, from 1 to 5."""
        self._step = Step(step)
        self._update_overlay()

    def apply_theme(self) -> None:
        if self.isVisible():
            self.controller.refresh()

    def create_export_figure(self, theme: Theme) -> Figure:
        assert self.artists
        scene = self.artists.scene.apply_theme(theme)
        width, height = scene.layout.figure_size
        figure = Figure((width / PIXELS_PER_INCH, height / PIXELS_PER_INCH), PIXELS_PER_INCH)
        artists = MapArtists(figure, scene)
        self._set_highlights(artists)
        self._set_overlay(artists)
        return figure

    def draw(self) -> None:
        self._blit_cache = None
        if self.artists is None:
            super().draw()  # type: ignore[no-untyped-call]
            return
        self._set_highlights(self.artists)
        with hide_layers(self.artists):
            super().draw()  # type: ignore[no-untyped-call]
        self._blit_cache = BlitCache(self, self.artists)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)  # type: ignore[no-untyped-call]
        self.controller.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.controller.cancel_scene()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._blit_cache = None
        super().resizeEvent(event)  # type: ignore[no-untyped-call]
        self.controller.refresh(DEBOUNCE_MS)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._blit_cache:
            self._blit_cache.paint_canvas(event.rect())
        else:
            super().paintEvent(event)  # type: ignore[no-untyped-call]
        if self.hasFocus():
            inset = FOCUS_RING_PIXELS / 2
            with QPainter(self) as painter:
                painter.setPen(QPen(self.palette().highlight().color(), FOCUS_RING_PIXELS))
                painter.drawRect(QRectF(self.rect()).adjusted(inset, inset, -inset, -inset))

    def _on_scene_changed(self) -> None:
        scene = self.controller.scene
        artists = self.artists
        if scene and artists and artists.can_show(scene):
            if scene.layout != artists.scene.layout:
                self._blit_cache = None
            is_same_viewport = scene.viewport == artists.viewport
            self._invalidate_layer(Layer.SCENE if is_same_viewport else Layer.AXES)
            artists.show_scene(scene)
            self._set_highlights(artists)
        else:
            self._blit_cache = None
            self.artists = MapArtists(self.figure, scene) if scene else None
        if scene is None:
            self._show_unavailable_reason()
        self._update_hovered_rows()
        self._update_overlay()
        if self._blit_cache:
            self._blit_cache.draw_outdated_layers()
        else:  # Creating the artists and drawing them are two shorter stalls.
            self._workspace.tasks.debounce_call(f"map draw {id(self)}", self.draw, delay_ms=1)

    def _show_unavailable_reason(self) -> None:
        theme = get_current_theme()
        workspace = self._workspace
        reason = CANCELLED_MESSAGE if workspace.dataset else workspace.unavailable_reason
        register_fallback_fonts([reason])
        line_length = max(10, int(self.width() / get_em_pixels(theme) * 1.4))
        self.figure.clear()
        self.figure.set_facecolor(theme.background_color)
        lines = textwrap.fill(elide_text(reason, MAX_REASON_LENGTH), line_length)
        text = self.figure.text(0.5, 0.5, lines, ha="center", va="center")
        text.set(color=theme.muted_color, size=theme.font_size)

    def _on_viewport_changed(self) -> None:
        if self.artists and self.controller.viewport:
            self.artists.set_viewport(self.controller.viewport)
            self._set_highlights(self.artists)
            self._set_overlay(self.artists)
            self._invalidate_layer(Layer.AXES)

    def _on_query_moved(self) -> None:
        # With a model, the star moves together with its new prediction.
        if self._workspace.prediction or not self._workspace.model:
            self._update_overlay()

    def _release_prediction(self) -> None:
        self._workspace.tasks.cancel(self._step_task_key)
        self._shown_prediction = None

    def _update_overlay(self) -> None:
        prediction = self._workspace.prediction
        self._workspace.tasks.cancel(self._step_task_key)
        if not (prediction and self._step < Step.SELECT and self.isVisible()):
            self._show_prediction(prediction)
            return
        # The first two steps show the distances to rows beyond the k nearest.
        row_count = min(MAX_MEASURED_ROWS, prediction.model.training_row_count)
        settings = replace(prediction.model.requested_settings, k=row_count, weights="uniform")
        model = prediction.model.copy_with_settings(settings)
        self._workspace.tasks.submit(
            self._step_task_key,
            lambda _: model.predict_point(prediction.point),
            self._show_prediction,
        )

    def _show_prediction(self, prediction: Prediction | None) -> None:
        self._shown_prediction = prediction
        if self.artists and self.isVisible():
            self._set_overlay(self.artists)
            self._invalidate_layer(Layer.OVERLAY)

    def _set_overlay(self, artists: MapArtists) -> None:
        prediction = self._shown_prediction
        plane_slice = self.controller.plane_slice
        if (
            prediction
            and plane_slice
            and prediction.point == plane_slice.point
            and prediction.model.dataset.table.row_ids is artists.scene.plane.dataset.table.row_ids
        ):
            artists.overlay.show_prediction(
                prediction, plane_slice.position, artists.viewport, self._step
            )
        else:
            position = plane_slice.position if plane_slice else NO_POSITION
            artists.overlay.show_query_point(position, artists.viewport)

    def _set_highlights(self, artists: MapArtists) -> None:
        workspace = self._workspace
        artists.highlight_rows(workspace.selected_rows.rows, workspace.misclassified_rows.rows)

    def _update_hovered_rows(self) -> None:
        if self.artists and self.isVisible():
            self.artists.overlay.show_hovered_rows(self._workspace.hovered_rows.rows)
            self._invalidate_layer(Layer.OVERLAY)

    def _update_highlights(self) -> None:
        if self.artists and self.isVisible():
            self._set_highlights(self.artists)
            self._invalidate_layer(Layer.HIGHLIGHTS)

    def _invalidate_layer(self, layer: Layer) -> None:
        """Without a cache, a full draw is pending."""
        if self._blit_cache:
            self._blit_cache.invalidate_layer(layer)
