"""The Qt model of a read-only table whose cells come from a function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import (
    QColor,
    QIcon,
    QPalette,
)
from PySide6.QtWidgets import (
    QTableView,
)

from knngui.ui.theme import format_plain_tooltip

type ModelIndex = QModelIndex | QPersistentModelIndex

ROOT_INDEX = QModelIndex()
ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
ALIGN_CENTER = Qt.AlignmentFlag.AlignCenter
CACHED_CELL_COUNT = 2_048

# Plain integers: Qt queries 7 roles per painted cell, and comparing enum members is slow.
_DISPLAY_ROLE = int(Qt.ItemDataRole.DisplayRole)
_DECORATION_ROLE = int(Qt.ItemDataRole.DecorationRole)
_ALIGNMENT_ROLE = int(Qt.ItemDataRole.TextAlignmentRole)
_BACKGROUND_ROLE = int(Qt.ItemDataRole.BackgroundRole)
_FOREGROUND_ROLE = int(Qt.ItemDataRole.ForegroundRole)
_TOOLTIP_ROLE = int(Qt.ItemDataRole.ToolTipRole)
_ACCESSIBLE_TEXT_ROLE = int(Qt.ItemDataRole.AccessibleTextRole)
_UNUSED_ROLES = {int(Qt.ItemDataRole.FontRole), int(Qt.ItemDataRole.CheckStateRole)}


@dataclass(frozen=True, slots=True)
class Cell:
    """A cell or a header section.

    `tooltip` is plain text. `tooltip`, `copy_text` and `accessible_text` default to `text`.
    """

    text: str
    alignment: Qt.AlignmentFlag | None = None
    icon: QIcon | None = None
    background: QColor | None = None
    is_dimmed: bool = False
    tooltip: str = ""
    copy_text: str = ""
    accessible_text: str = ""


type CellGetter = Callable[[int, int], Cell]
type HeaderGetter = Callable[[int], Cell]


@dataclass(frozen=True)
class TableContents:
    """The shape of a table, and functions that create its cells and header sections.

    The column headers are repainted only if `get_column_header` is a different function.
    """

    row_count: int = 0
    column_count: int = 0
    get_cell: CellGetter = lambda row, column: Cell("")
    get_column_header: HeaderGetter = lambda column: Cell("")
    get_row_header: HeaderGetter | None = None


class LazyTableModel(QAbstractTableModel):
    def __init__(self, view: QTableView) -> None:
        super().__init__(view)
        self._view = view
        self.contents = TableContents()
        self._get_cached_cell = self.contents.get_cell

    def set_contents(self, contents: TableContents) -> None:
        """Replace the cells. An unchanged shape keeps the selection and the scroll position."""
        row_count = contents.row_count
        column_count = contents.column_count
        needs_reset = (row_count, column_count) != (self.rowCount(), self.columnCount())
        if needs_reset:
            self.beginResetModel()
        has_same_headers = contents.get_column_header == self.contents.get_column_header
        self.contents = contents
        self._get_cached_cell = lru_cache(CACHED_CELL_COUNT)(contents.get_cell)
        if needs_reset:
            self.endResetModel()
        elif row_count and column_count:
            self.dataChanged.emit(self.index(0, 0), self.index(row_count - 1, column_count - 1))
            if not has_same_headers:
                self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, column_count - 1)
            if contents.get_row_header:
                self.headerDataChanged.emit(Qt.Orientation.Vertical, 0, row_count - 1)

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else self.contents.row_count

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else self.contents.column_count

    def data(self, index: ModelIndex, role: int = _DISPLAY_ROLE) -> Any:
        if role in _UNUSED_ROLES or not index.isValid():
            return None
        return self._get_role_value(self._get_cached_cell(index.row(), index.column()), role)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY_ROLE
    ) -> Any:
        contents = self.contents
        if orientation is Qt.Orientation.Horizontal:
            if 0 <= section < contents.column_count:
                return self._get_role_value(contents.get_column_header(section), role)
        elif contents.get_row_header and 0 <= section < contents.row_count:
            return self._get_role_value(contents.get_row_header(section), role)
        return None

    def _get_role_value(self, cell: Cell, role: int) -> Any:
        if role == _DISPLAY_ROLE:
            return cell.text
        if role == _ALIGNMENT_ROLE:
            return cell.alignment and cell.alignment.value
        if role == _DECORATION_ROLE:
            return cell.icon
        if role == _BACKGROUND_ROLE:
            return cell.background
        if role == _FOREGROUND_ROLE and cell.is_dimmed:
            return self._view.palette().color(QPalette.ColorRole.PlaceholderText)
        if role == _TOOLTIP_ROLE:
            return format_plain_tooltip(cell.tooltip or cell.text)
        if role == _ACCESSIBLE_TEXT_ROLE:
            return cell.accessible_text or cell.text
        return None
