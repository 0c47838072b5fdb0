"""The table of neighbors, whose selection and hover are shared with the other views."""

from collections.abc import Iterable
from enum import IntEnum
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, QModelIndex, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from knngui.analysis import Dataset, Prediction
from knngui.messages.prediction import format_distance, format_vote
from knngui.messages.vote_formula import describe_vote_rule
from knngui.state.workspace import Workspace
from knngui.ui.theme import get_class_color, get_class_icon
from knngui.ui.widgets.controls import set_accessible_info
from knngui.ui.widgets.lazy_table import ALIGN_RIGHT, Cell, LazyTableView, TableContents

MAX_MEASURED_TEXTS = 30
MAX_MEASURED_ROWS = 100
MIN_NUMBER_LENGTH = 6
MIN_NAME_DIGITS = 10
"""The row number gives its width to a name column that is narrower than this many digits."""

TEXT_MARGINS = 6
CELL_PADDING = 10
CLASS_ICON_WIDTH = 22
MAX_CLASS_WIDTH_FRACTION = 0.6
"""The class column's maximum share of the width that it divides with the name column."""


class NeighborColumn(IntEnum):
    ROW = 0
    NAME = 1
    DISTANCE = 2
    CLASS = 3
    VOTE = 4


HEADERS = ("Row", "Name", "Distance", "Class", "Vote")


class NeighborTable(LazyTableView):
    """Shows the name and vote columns only if the table has names and a vote differs from 1."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        set_accessible_info(self, "neighbours", "Neighbours")
        self._workspace = workspace
        self._prediction: Prediction | None = None
        self._style_indices: dict[str, int] = {}
        self._table_rows: list[int] = []
        self._hovered_rows: list[int] = []
        self._is_syncing_selection = False
        self._column_layout_key: object = None
        self.setShowGrid(False)
        self.setMouseTracking(True)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(0)
        self.entered.connect(self._on_cell_entered)
        self.selectionModel().selectionChanged.connect(self._publish_selection)
        workspace.selected_rows.changed.connect(self._sync_selection)
        workspace.hovered_rows.changed.connect(self._sync_hover)
        self.set_prediction(None)

    def set_prediction(self, prediction: Prediction | None) -> None:
        self._prediction = prediction
        self._style_indices = self._workspace.class_style_indices
        self._table_rows = prediction.neighbor_rows.tolist() if prediction else []
        self._update_contents()
        self._update_columns()
        self._update_row_heights()
        self._sync_selection(None)

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def minimumSizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height() * 5 + 4)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.FontChange, QEvent.Type.PaletteChange):
            self._update_contents()
            self._update_columns()
            self._update_row_heights()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._update_columns()
        self._update_row_heights()

    def leaveEvent(self, event: QEvent) -> None:
        self._workspace.hovered_rows.clear()

    def _is_column_copied(self, column: int) -> bool:
        return column == NeighborColumn.ROW or super()._is_column_copied(column)

    def _update_contents(self) -> None:
        contents = TableContents(
            len(self._table_rows),
            len(HEADERS),
            partial(self._create_cell, self._prediction),
            self._create_header,
        )
        self.show_contents(contents)

    def _create_header(self, column: int) -> Cell:
        if column == NeighborColumn.VOTE and self._prediction:
            return Cell(HEADERS[column], tooltip=" ".join(describe_vote_rule(self._prediction)))
        return Cell(HEADERS[column])

    def _create_cell(self, prediction: Prediction | None, rank: int, column: int) -> Cell:
        assert prediction is not None
        row = int(prediction.neighbor_rows[rank])
        label = prediction.neighbor_labels[rank]
        style_index = self._style_indices.get(label, 0)
        background = get_class_color(style_index, 0.25) if row in self._hovered_rows else None
        create_cell = partial(Cell, background=background)
        match column:
            case NeighborColumn.ROW:
                return create_cell(str(row + 1), ALIGN_RIGHT)
            case NeighborColumn.NAME:
                name = prediction.model.dataset.get_row_name(row)
                return create_cell(name, tooltip=f"Row {row + 1}: {name}")
            case NeighborColumn.CLASS:
                return create_cell(label, icon=get_class_icon(style_index))
            case NeighborColumn.DISTANCE:
                value = prediction.explanation.distances[rank]
                text = format_distance(value)
            case _:
                value = prediction.explanation.votes[rank]
                text = format_vote(value, 3)
        exact_text = f"{value:.10g}"
        return create_cell(text, ALIGN_RIGHT, tooltip=exact_text, copy_text=exact_text)

    def _update_columns(self) -> None:
        """Size the columns from the dataset, not from the listed rows, which change in a drag."""
        if self._prediction is None:
            self._column_layout_key = None
            return
        dataset = self._prediction.model.dataset
        explanation = self._prediction.explanation
        has_votes = bool((explanation.votes != 1).any())
        distances = (*explanation.distances[:MAX_MEASURED_TEXTS], explanation.radius)
        distance_length = max(
            MIN_NUMBER_LENGTH, *(len(format_distance(value)) for value in distances)
        )
        votes = explanation.votes[:MAX_MEASURED_ROWS].tolist() if has_votes else []
        vote_length = max([MIN_NUMBER_LENGTH, *(len(format_vote(vote, 3)) for vote in votes)])
        metrics = self.fontMetrics()
        layout_key = (
            dataset,
            has_votes,
            distance_length,
            vote_length,
            self.width(),
            metrics.height(),
        )
        if layout_key == self._column_layout_key:
            return
        self._column_layout_key = layout_key
        templates = {
            NeighborColumn.ROW: str(dataset.table.row_count),
            NeighborColumn.DISTANCE: "0" * distance_length,
            NeighborColumn.VOTE: "0.".ljust(vote_length, "0"),
        }
        self.showColumn(NeighborColumn.ROW)
        self.setColumnHidden(NeighborColumn.VOTE, not has_votes)
        text_width = self.width() - self.verticalScrollBar().sizeHint().width()
        for column, template in templates.items():
            width = self._measure_texts([HEADERS[column], template])
            self.setColumnWidth(column, width)
            text_width -= 0 if self.isColumnHidden(column) else width
        self._update_text_columns(dataset, text_width)

    def _update_text_columns(self, dataset: Dataset, available_width: int) -> None:
        """Divide `available_width` between the name and the class column."""
        has_names = dataset.table.name_column_index is not None
        class_width = CLASS_ICON_WIDTH + self._measure_texts(dataset.classes[:MAX_MEASURED_TEXTS])
        name_width = 0
        if has_names:
            rows = dataset.row_indices[:: len(dataset.row_indices) // MAX_MEASURED_TEXTS + 1]
            name_width = self._measure_texts([dataset.get_row_name(row) for row in rows.tolist()])
        self.verticalHeader().setDefaultSectionSize(int(self.fontMetrics().height() * 1.35))
        self.setColumnHidden(NeighborColumn.NAME, not has_names)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        stretched_column = NeighborColumn.NAME if has_names else NeighborColumn.CLASS
        header.setSectionResizeMode(stretched_column, QHeaderView.ResizeMode.Stretch)
        if has_names:
            min_name_width = min(name_width, self._measure_texts(["0" * MIN_NAME_DIGITS]))
            if available_width - class_width < min_name_width:
                available_width += self.columnWidth(NeighborColumn.ROW)
                self.hideColumn(NeighborColumn.ROW)
            max_width = max(
                available_width - name_width, available_width * MAX_CLASS_WIDTH_FRACTION
            )
            min_width = self._measure_texts([HEADERS[NeighborColumn.CLASS]])
            self.setColumnWidth(
                NeighborColumn.CLASS, max(min_width, min(class_width, int(max_width)))
            )

    def _update_row_heights(self) -> None:
        """Wrap the names and classes that do not fit, unless that would hide a row."""
        prediction = self._prediction
        if prediction is None:
            return
        line_height = self.fontMetrics().height()
        default_height = self.verticalHeader().defaultSectionSize()
        name_width = self.columnWidth(NeighborColumn.NAME)
        class_width = self.columnWidth(NeighborColumn.CLASS) - CLASS_ICON_WIDTH
        rows = self._table_rows[:MAX_MEASURED_ROWS]
        spare_height = self.viewport().height() - len(self._table_rows) * default_height
        extra_height = 2 * line_height + 2 - default_height
        wrapped_ranks = {
            rank
            for rank, row in enumerate(rows if spare_height >= extra_height else ())
            if self._needs_wrapping(prediction.model.dataset.get_row_name(row), name_width)
            or self._needs_wrapping(prediction.neighbor_labels[rank], class_width)
        }
        if len(wrapped_ranks) * extra_height > spare_height:
            wrapped_ranks.clear()
        if self.wordWrap() != bool(wrapped_ranks):
            self.setWordWrap(bool(wrapped_ranks))
        elif not wrapped_ranks:
            return
        for rank in range(len(rows)):
            self.setRowHeight(rank, default_height + extra_height * (rank in wrapped_ranks))

    def _needs_wrapping(self, text: str, width: int) -> bool:
        return " " in text and self.fontMetrics().horizontalAdvance(text) + TEXT_MARGINS > width

    def _measure_texts(self, texts: Iterable[str]) -> int:
        return CELL_PADDING + max(map(self.fontMetrics().horizontalAdvance, texts), default=0)

    def _on_cell_entered(self, index: QModelIndex) -> None:
        self._workspace.hovered_rows.set_rows([self._table_rows[index.row()]], self)

    def _publish_selection(self) -> None:
        if not self._is_syncing_selection:
            rows = [self._table_rows[index.row()] for index in self.selectionModel().selectedRows()]
            self._workspace.selected_rows.set_rows(rows, self)

    def _sync_selection(self, source: object) -> None:
        selected_rows = self._workspace.selected_rows
        selection_model = self.selectionModel()
        if source is self or not (len(selected_rows.rows) or selection_model.hasSelection()):
            return
        model = self.table_model
        selection = QItemSelection()
        for rank in np.flatnonzero([row in selected_rows for row in self._table_rows]).tolist():
            selection.select(model.index(rank, 0), model.index(rank, len(HEADERS) - 1))
        self._is_syncing_selection = True
        selection_model.select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._is_syncing_selection = False

    def _sync_hover(self) -> None:
        rows = [
            row for row in self._workspace.hovered_rows.rows.tolist() if row in self._table_rows
        ]
        if rows != self._hovered_rows:
            self._hovered_rows = rows
            self._update_contents()
