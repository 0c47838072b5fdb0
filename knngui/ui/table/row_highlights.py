"""Highlighted rows: the neighbors, the hovered and selected rows, and the query point's row."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from knngui.ui.table.model import TableModel


class RowHighlight(NamedTuple):
    neighbor_style_index: int | None = None
    """The style of the row's class, if the row is a neighbor of the query point."""
    is_hovered: bool = False
    is_selected: bool = False
    is_query_point: bool = False
    table_row: int | None = None


class RowHighlights(QObject):
    """Signals only the visible rows whose highlight changed, so that a drag repaints little."""

    row_changed = Signal(int)

    def __init__(self, model: TableModel, get_visible_rows: Callable[[], range]) -> None:
        super().__init__(model)
        self._model = model
        self._workspace = model.workspace
        self._get_visible_rows = get_visible_rows
        self._neighbor_styles: dict[int, int | None] = {}
        self._painted: dict[int, RowHighlight] = {}
        self._workspace.prediction_changed.connect(self._on_prediction_changed)
        self._workspace.hovered_rows.changed.connect(self._emit_changes)
        self._workspace.selected_rows.changed.connect(self._emit_changes)
        model.table_rows_changed.connect(self._on_rows_changed)
        model.modelReset.connect(self._on_rows_changed)

    def get_highlight(self, view_row: int) -> RowHighlight:
        row = self._model.get_table_row(view_row)
        if row is None:
            return RowHighlight()
        workspace = self._workspace
        return RowHighlight(
            self._neighbor_styles.get(row),
            bool(len(workspace.hovered_rows.rows)) and row in workspace.hovered_rows,
            bool(len(workspace.selected_rows.rows)) and row in workspace.selected_rows,
            workspace.query_point is not None and workspace.query_point.row == row,
            row,
        )

    def record_painted(self, view_row: int, highlight: RowHighlight) -> None:
        self._painted[view_row] = highlight

    def _on_prediction_changed(self) -> None:
        """In a large table, most steps of a drag involve no row that is on screen."""
        previous_rows = self._neighbor_styles.keys()
        self._update_neighbors()
        point = self._workspace.query_point
        rows = {*previous_rows, *self._neighbor_styles, point.row if point else None} - {None}
        if any(value.is_query_point or value.table_row in rows for value in self._painted.values()):
            self._emit_changes()

    def _on_rows_changed(self) -> None:
        self._update_neighbors()
        self._emit_changes()

    def _update_neighbors(self) -> None:
        self._neighbor_styles = {}
        if prediction := self._workspace.prediction:
            styles = map(self._workspace.class_style_indices.get, prediction.neighbor_labels)
            self._neighbor_styles = dict(
                zip(prediction.neighbor_rows.tolist(), styles, strict=True)
            )

    def _emit_changes(self) -> None:
        visible_rows = self._get_visible_rows()  # During a model reset, this is every row.
        self._painted = {row: value for row, value in self._painted.items() if row in visible_rows}
        for view_row, highlight in self._painted.items():
            if highlight != self.get_highlight(view_row):
                self.row_changed.emit(view_row)
