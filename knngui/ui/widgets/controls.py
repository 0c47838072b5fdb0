"""Factories for controls that have an object name, an accessible name and a tooltip."""

from typing import cast

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QGuiApplication, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QComboBox,
    QLabel,
    QToolButton,
    QWidget,
)

from knngui.ui.theme import create_plain_label

MAX_POPUP_WIDTH = 600


class ElidedComboBox(QComboBox):
    """A combo box that elides its current text instead of growing. The popup shows full texts."""

    def __init__(self) -> None:
        super().__init__(minimumContentsLength=3, maxVisibleItems=20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        require_focus_for_wheel(self)

    def paintEvent(self, event: QPaintEvent) -> None:
        text_width = self.fontMetrics().horizontalAdvance(self.currentText())
        if text_width + 2 * self.height() <= self.width():  # Leaves room for the arrow and frame.
            super().paintEvent(event)
            return
        # Importing QStyle creates its many enums, which would delay the launch.
        from PySide6.QtWidgets import QStyle, QStyleOptionComboBox

        style = self.style()
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        control = QStyle.ComplexControl.CC_ComboBox
        field = style.subControlRect(control, option, QStyle.SubControl.SC_ComboBoxEditField, self)
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideMiddle, field.width() - 2
        )
        with QPainter(self) as painter:
            style.drawComplexControl(control, option, painter, self)
            style.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(MAX_POPUP_WIDTH, self.view().sizeHintForColumn(0) + 30))
        super().showPopup()


class _WheelFilter(QObject):
    """Passes the wheel events of an unfocused control on to its parent."""

    def eventFilter(self, control: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Wheel or cast(QWidget, control).hasFocus():
            return False
        event.ignore()
        return True


def require_focus_for_wheel[Control: QWidget](control: Control) -> Control:
    """Make the wheel scroll the parent, not change `control`, until it has focus; return it.

    Apply this to every combo box, spin box and slider.
    """
    control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    control.installEventFilter(_WheelFilter(control))
    return control


def set_accessible_info[Control: QWidget](
    control: Control, object_name: str, accessible_name: str, tooltip: str = ""
) -> Control:
    """Set the object name, accessible name and tooltip of `control`, and return it."""
    control.setObjectName(object_name)
    control.setAccessibleName(accessible_name)
    control.setToolTip(tooltip)
    return control


def create_tool_button(
    object_name: str, text: str, tooltip: str, *, checkable: bool = False
) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setCheckable(checkable)
    button.toggled.connect(lambda is_checked: button.setPalette(_create_button_palette(is_checked)))
    return set_accessible_info(button, object_name, text, tooltip)


def create_combo_box(object_name: str, accessible_name: str, tooltip: str) -> QComboBox:
    return set_accessible_info(ElidedComboBox(), object_name, accessible_name, tooltip)


def create_buddy_label(text: str, control: QWidget) -> QLabel:
    """Return a plain-text label whose mnemonic focuses `control`."""
    label = create_plain_label(text)
    label.setBuddy(control)
    return label


def _create_button_palette(is_checked: bool) -> QPalette:
    """Highlight a checked button, which some dark styles draw like an unchecked one."""
    palette = QPalette()
    if is_checked:
        application_palette = QGuiApplication.palette()
        palette.setColor(QPalette.ColorRole.Button, application_palette.highlight().color())
        palette.setColor(
            QPalette.ColorRole.ButtonText, application_palette.highlightedText().color()
        )
    return palette
