"""Mouse and keyboard input on a map."""

from typing import Any

import numpy as np
from matplotlib.backend_bases import KeyEvent, MouseButton, MouseEvent
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QToolTip

from knngui.analysis.decision_map.plane import Point2D
from knngui.array_types import FloatArray
from knngui.data import Table
from knngui.plot.decision_map.viewport import to_point
from knngui.state.workspace import Workspace
from knngui.ui.decision_map.row_brush import RowBrush
from knngui.ui.decision_map.scene_controller import SceneController
from knngui.ui.theme import format_plain_tooltip
from knngui.ui.widgets.plot_canvas import PlotCanvas

ZOOM_FACTOR = 1.25
WHEEL_UNITS_PER_NOTCH = 120
PICK_RADIUS_PIXELS = 8
ARROW_KEY_PIXELS = 4
SHIFT_MULTIPLIER = 10
MIN_DRAG_PIXELS = 3
MAX_TOOLTIP_FEATURES = 8
ARROW_DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}


class MouseTools:
    """The left button moves the query point or, while `brush` is set, edits rows."""

    def __init__(
        self, workspace: Workspace, canvas: PlotCanvas, controller: SceneController
    ) -> None:
        self._workspace = workspace
        self._canvas = canvas
        self._controller = controller
        self.brush: RowBrush | None = None
        self._pressed_button: object = None
        self._pointer_pixel = np.zeros(2, np.int64)
        self._is_dragging = False
        handlers: dict[Any, Any] = {
            "button_press_event": self._on_press,
            "motion_notify_event": self._on_move,
            "button_release_event": self._on_release,
            "scroll_event": self._on_scroll,
            "key_press_event": self._on_key_press,
            "figure_leave_event": lambda _: workspace.hovered_rows.clear(),
        }
        for event_name, handler in handlers.items():
            canvas.mpl_connect(event_name, handler)

    def _get_position(self, event: MouseEvent) -> Point2D:
        """Return the position under the pointer, clamped to the viewport."""
        viewport = self._controller.viewport
        assert viewport
        box = self._canvas.figure.axes[0].bbox
        fractions = np.clip((np.array([event.x, event.y]) - box.min) / box.size, 0, 1)
        return to_point(viewport.low + fractions * viewport.span)

    def _find_row(self, event: MouseEvent) -> int | None:
        scene = self._controller.scene
        viewport = self._controller.viewport
        if not (scene and scene.points and viewport and event.inaxes):
            return None
        if scene.plane.dataset.table.row_ids is not self._workspace.document.table.row_ids:
            return None
        return scene.points.find_row(self._get_position(event), viewport, PICK_RADIUS_PIXELS)

    def _on_press(self, event: MouseEvent) -> None:
        if not (event.inaxes and self._controller.plane_slice):
            return
        self._pressed_button = event.button
        self._is_dragging = False
        self._pointer_pixel = np.array([event.x, event.y])
        if event.button != MouseButton.LEFT:
            return
        if "shift" in event.modifiers:
            self._pressed_button = None
            row = self._find_row(event)
            self._workspace.selected_rows.set_rows([] if row is None else [row], self._canvas)
        elif self.brush:
            self.brush.start_stroke(self._get_position(event), self._find_row(event))
        else:
            self._controller.move_query_point(self._get_position(event))

    def _on_move(self, event: MouseEvent) -> None:
        if self._pressed_button is None:
            self._hover_row(self._find_row(event))
            return
        pixel = np.array([event.x, event.y])
        offset = to_point((self._pointer_pixel - pixel) / self._canvas.device_pixel_ratio)
        self._is_dragging |= bool(np.hypot(*offset) >= MIN_DRAG_PIXELS)
        if self._is_dragging:
            self._hover_row(None)
        if not self._controller.plane_slice:
            return
        is_left_button = self._pressed_button == MouseButton.LEFT
        if is_left_button and not self.brush:
            self._controller.move_query_point(self._get_position(event))
        elif self._is_dragging and is_left_button and self.brush:
            self.brush.continue_stroke(self._get_position(event))
        elif self._is_dragging:
            self._pointer_pixel = pixel
            self._controller.transform_viewport(lambda viewport: viewport.pan(offset))

    def _on_release(self, event: MouseEvent) -> None:
        button = self._pressed_button
        self._pressed_button = None
        if self.brush and button == MouseButton.LEFT:
            self.brush.end_stroke()
        elif self.brush and button == MouseButton.RIGHT and not self._is_dragging:
            row = self._find_row(event)
            self.brush.delete_rows([] if row is None else [row])

    def _on_scroll(self, event: MouseEvent) -> None:
        if not (event.inaxes and self._controller.viewport):
            return
        # For a touchpad, `event.step` is in pixels instead of notches.
        qt_event = event.guiEvent
        notches = qt_event.angleDelta().y() / WHEEL_UNITS_PER_NOTCH if qt_event else event.step
        position = self._get_position(event)
        self._controller.transform_viewport(
            lambda viewport: viewport.zoom(ZOOM_FACTOR**notches, position)
        )

    def _on_key_press(self, event: KeyEvent) -> None:
        *modifiers, key = (event.key or "").split("+")
        if key in ARROW_DIRECTIONS:
            multiplier = SHIFT_MULTIPLIER if "shift" in modifiers else 1
            self._step_query_point(np.array(ARROW_DIRECTIONS[key], float) * multiplier)
        elif key in ("delete", "backspace") and self.brush:
            self.brush.delete_rows(self._workspace.selected_rows.rows)

    def _step_query_point(self, step_counts: FloatArray) -> None:
        plane_slice = self._controller.plane_slice
        viewport = self._controller.viewport
        if not (plane_slice and viewport):
            return
        is_missing = np.isnan(plane_slice.position)
        position = np.where(is_missing, viewport.center, plane_slice.position)
        units = np.array(
            [
                axis.get_step_length(position[index], viewport.pixel_size[index])
                for index, axis in enumerate(plane_slice.plane.axes)
            ]
        )
        strides = units * np.maximum(1, np.rint(ARROW_KEY_PIXELS * viewport.pixel_size / units))
        position += step_counts * strides * ~is_missing
        self._controller.move_query_point(to_point(np.clip(position, viewport.low, viewport.high)))

    def _hover_row(self, row: int | None) -> None:
        hovered_rows = self._workspace.hovered_rows
        if row is None:
            hovered_rows.clear()
            QToolTip.hideText()
        elif row not in hovered_rows:
            hovered_rows.set_rows([row], self._canvas)
            plotted_features = self._workspace.map_axes.plotted_features
            text = _describe_row(self._workspace.document.table, row, plotted_features)
            QToolTip.showText(QCursor.pos(), format_plain_tooltip(text), self._canvas)


def _describe_row(table: Table, row: int, plotted_features: tuple[int, ...]) -> str:
    """Return the row's name, its class and its first features, starting with the plotted ones."""
    plotted_columns = [table.feature_indices[index] for index in plotted_features]
    feature_columns = list(dict.fromkeys([*plotted_columns, *table.feature_indices]))
    name_column = table.name_column_index
    name = "" if name_column is None else f": {table.get_cell(row, name_column)}"
    lines = [
        f"{table.columns[column].name}: {table.get_cell(row, column)}"
        for column in (table.label_index, *feature_columns[:MAX_TOOLTIP_FEATURES])
        if column is not None
    ]
    return "\n".join([f"Row {row + 1:,}{name}", *lines])
