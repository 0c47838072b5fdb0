"""A form with one editable text value for each named field, searchable if it has many fields."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QSortFilterProxyModel,
    Qt,
    Signal,
)
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QHeaderView,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from knngui.ui.theme import format_plain_tooltip
from knngui.ui.widgets.controls import require_focus_for_wheel, set_accessible_info
from knngui.ui.widgets.lazy_table_model import ROOT_INDEX, ModelIndex

NAME_COLUMN = 0
VALUE_COLUMN = 1
MAX_PERSISTENT_EDITORS = 12
MAX_CHOICES = 200
MAX_MEASURED_TEXTS = 100
MIN_VISIBLE_ROWS = 3
MIN_VALUE_DIGITS = 10
MIN_NAME_WIDTH_FRACTION = 0.45
CELL_PADDING = 12
COMBO_ARROW_WIDTH = 22
SPACING = 3
ROW_LINES = 1.75
WRAPPED_ROW_LINES = 2.2
ItemRole = Qt.ItemDataRole


class FieldSpec(NamedTuple):
    """One row of the form. A field with `choices` is edited in a combo box."""

    name: str
    choices: tuple[str, ...] = ()


class FeatureValueForm(QWidget):
    """Up to `MAX_PERSISTENT_EDITORS` fields have an editor each; more get a search box.

    `text_edited(field_index, text)` is emitted on every keystroke. The form shows only what
    `set_values` gives it.
    """

    text_edited = Signal(int, str)

    def __init__(self, object_name: str, accessible_name: str) -> None:
        super().__init__()
        self._max_height = 0
        self._name_width = 0
        self._can_wrap_names = False
        self._value_width = 0
        self._model = _FieldModel(self)
        self._filter_model = QSortFilterProxyModel(self, dynamicSortFilter=False)
        self._filter_model.setFilterCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self._filter_model.setSourceModel(self._model)
        self._search_field = QLineEdit(placeholderText="Find by name", clearButtonEnabled=True)
        set_accessible_info(
            self._search_field,
            f"{object_name}_search",
            "Find by name",
            "List only the names that contain this text",
        )
        self._search_field.textChanged.connect(self._filter_model.setFilterFixedString)
        self._delegate = _FieldDelegate(self)
        self._view = set_accessible_info(self._create_view(), object_name, accessible_name)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(SPACING)
        layout.addWidget(self._search_field)
        layout.addWidget(self._view)
        self._measure_fields()

    def set_values(self, fields: Sequence[FieldSpec], texts: Sequence[str]) -> None:
        """Show one of `texts` for each of `fields`. Equal `fields` keep their editors and focus."""
        if fields == self._model.fields:
            self._model.set_texts(texts)
            return
        self._search_field.clear()
        self._model.set_fields(fields, texts)
        self._measure_fields()
        for row in range(len(fields) if self._delegate.is_persistent else 0):
            index = self._filter_model.index(row, VALUE_COLUMN)
            self._view.openPersistentEditor(index)
            _get_line_edit(self._view.indexWidget(index)).setCursorPosition(0)

    def focus_first_field(self) -> None:
        """Focus the first editor, or the search box if editors are created on demand."""
        editor = self._view.indexWidget(self._filter_model.index(0, VALUE_COLUMN))
        (editor or self._search_field).setFocus(Qt.FocusReason.TabFocusReason)

    def set_max_height(self, max_height: int) -> None:
        """Show the whole rows that fit in `max_height` pixels, but at least `MIN_VISIBLE_ROWS`."""
        if max_height != self._max_height:
            self._max_height = max_height
            self._update_sizes()

    def get_full_height(self) -> int:
        """Return the height in pixels at which every field is visible."""
        row_height = self._view.verticalHeader().defaultSectionSize()
        return self._get_search_height() + row_height * len(self._model.fields)

    def get_unwrapped_height(self) -> int:
        """Return the height in pixels of up to `MAX_PERSISTENT_EDITORS` one-line fields."""
        row_count = min(len(self._model.fields), MAX_PERSISTENT_EDITORS)
        return row_count * int(self.fontMetrics().height() * ROW_LINES)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_sizes()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._measure_fields()

    def _create_view(self) -> QTableView:
        view = QTableView()
        view.setTabKeyNavigation(False)
        view.setModel(self._filter_model)
        view.setItemDelegate(self._delegate)
        view.setEditTriggers(QTableView.EditTrigger.AllEditTriggers)
        view.setFrameShape(QFrame.Shape.NoFrame)
        view.viewport().setAutoFillBackground(False)
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.horizontalHeader().hide()
        view.horizontalHeader().setStretchLastSection(True)
        view.verticalHeader().hide()
        view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        return view

    def _measure_fields(self) -> None:
        fields = self._model.fields
        is_searchable = len(fields) > MAX_PERSISTENT_EDITORS
        self._delegate.is_persistent = not is_searchable
        self._search_field.setVisible(is_searchable)
        self._view.setShowGrid(is_searchable)
        self._view.setFocusPolicy(
            Qt.FocusPolicy.StrongFocus if is_searchable else Qt.FocusPolicy.NoFocus
        )
        measure = self.fontMetrics().horizontalAdvance
        fields = fields[:MAX_MEASURED_TEXTS]
        widest_name = max((field.name for field in fields), key=measure, default="")
        self._name_width = CELL_PADDING + measure(widest_name)
        self._can_wrap_names = " " in widest_name
        choice_widths = [
            measure(max(field.choices[:MAX_CHOICES], key=len)) + COMBO_ARROW_WIDTH
            for field in fields
            if field.choices
        ]
        self._value_width = CELL_PADDING + max([measure("0" * MIN_VALUE_DIGITS), *choice_widths])
        self._update_sizes()

    def _update_sizes(self) -> None:
        """Divide the width between names and values; give names two lines if they need them."""
        width = self.width()
        if self.get_full_height() > self._max_height:
            width -= self._view.verticalScrollBar().sizeHint().width()
        max_name_width = max(int(width * MIN_NAME_WIDTH_FRACTION), width - self._value_width)
        is_wrapped = self._can_wrap_names and self._name_width > max_name_width
        row_lines = WRAPPED_ROW_LINES if is_wrapped else ROW_LINES
        row_height = int(self.fontMetrics().height() * row_lines)
        self._view.setWordWrap(is_wrapped)
        # Qt elides each line of wrapped text separately, which garbles it in the middle.
        self._view.setTextElideMode(
            Qt.TextElideMode.ElideRight if is_wrapped else Qt.TextElideMode.ElideMiddle
        )
        self._view.setColumnWidth(NAME_COLUMN, min(self._name_width, max_name_width))
        self._view.verticalHeader().setDefaultSectionSize(row_height)
        max_row_count = (self._max_height - self._get_search_height()) // row_height
        row_count = min(len(self._model.fields), max(MIN_VISIBLE_ROWS, max_row_count))
        self._view.setFixedHeight(row_height * row_count)

    def _get_search_height(self) -> int:
        return (
            0 if self._delegate.is_persistent else self._search_field.sizeHint().height() + SPACING
        )


class _FieldModel(QAbstractTableModel):
    def __init__(self, form: FeatureValueForm) -> None:
        super().__init__(form)
        self._form = form
        self.fields: Sequence[FieldSpec] = ()
        self.texts: Sequence[str] = ()

    def set_fields(self, fields: Sequence[FieldSpec], texts: Sequence[str]) -> None:
        self.beginResetModel()
        self.fields = fields
        self.texts = texts
        self.endResetModel()

    def set_texts(self, texts: Sequence[str]) -> None:
        changed_rows = [row for row, text in enumerate(texts) if text != self.texts[row]]
        self.texts = texts
        if changed_rows:
            self.dataChanged.emit(
                self.index(changed_rows[0], VALUE_COLUMN),
                self.index(changed_rows[-1], VALUE_COLUMN),
            )

    def rowCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.fields)

    def columnCount(self, parent: ModelIndex = ROOT_INDEX) -> int:
        return 0 if parent.isValid() else 2

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        if index.column() == NAME_COLUMN:
            return Qt.ItemFlag.NoItemFlags
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsEditable

    def data(self, index: ModelIndex, role: int = ItemRole.DisplayRole) -> Any:
        field = self.fields[index.row()]
        is_value = index.column() == VALUE_COLUMN
        if role in (ItemRole.DisplayRole, ItemRole.EditRole):
            return self.texts[index.row()] if is_value else field.name
        if role == ItemRole.ForegroundRole:
            return self._form.palette().windowText()
        if (
            role == ItemRole.BackgroundRole
            and is_value
            and len(self.fields) > MAX_PERSISTENT_EDITORS
        ):
            return self._form.palette().base()
        if role == ItemRole.ToolTipRole:
            return format_plain_tooltip(self.texts[index.row()] if is_value else field.name)
        return tuple(field) if role == ItemRole.UserRole else None

    def setData(self, index: ModelIndex, value: Any, role: int = ItemRole.EditRole) -> bool:
        if value != self.texts[index.row()]:
            self._form.text_edited.emit(index.row(), value)
        return True


class _FieldDelegate(QStyledItemDelegate):
    """Creates editors that commit on every keystroke."""

    is_persistent = False

    def createEditor(
        self, parent: QWidget, option: QStyleOptionViewItem, index: ModelIndex
    ) -> QWidget:
        name, choices = index.data(ItemRole.UserRole)
        editor: QWidget
        if choices:
            editor = QComboBox(parent, editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
            require_focus_for_wheel(editor)
            editor.addItems(choices[:MAX_CHOICES])
            editor.activated.connect(lambda: self.commitData.emit(editor))
        else:
            editor = QLineEdit(parent)
        _get_line_edit(editor).textEdited.connect(lambda: self.commitData.emit(editor))
        editor.setAccessibleName(name)
        return editor

    def setEditorData(self, editor: QWidget, index: ModelIndex) -> None:
        line_edit = _get_line_edit(editor)
        if line_edit.text() != (text := index.data()):
            line_edit.setText(text)
            if not editor.hasFocus():
                line_edit.setCursorPosition(0)  # A long value shows its start.

    def setModelData(self, editor: QWidget, model: Any, index: ModelIndex) -> None:
        model.setData(index, _get_line_edit(editor).text())

    def updateEditorGeometry(self, editor: QWidget, option: Any, index: ModelIndex) -> None:
        margin = max(1, (option.rect.height() - int(option.fontMetrics.height() * 1.6)) // 2)
        editor.setGeometry(option.rect.adjusted(0, margin, 0, -margin))

    def eventFilter(self, editor: Any, event: QEvent) -> bool:
        # The default filter consumes Tab; persistent editors must join the window's tab order.
        return not self.is_persistent and super().eventFilter(editor, event)


def _get_line_edit(editor: QWidget) -> QLineEdit:
    line_edit = editor.lineEdit() if isinstance(editor, QComboBox) else editor
    assert isinstance(line_edit, QLineEdit)
    return line_edit
