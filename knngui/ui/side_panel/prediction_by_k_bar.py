"""A bar that shows the predicted class for k = 1, 2, and so on."""

from typing import NamedTuple

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from knngui.analysis import Prediction
from knngui.ui.theme import format_plain_tooltip, get_class_color, get_contrasting_color

MAX_CELL_WIDTH_PER_LINE_HEIGHT = 2.2


class _Cell(NamedTuple):
    k: int
    label: str
    style_index: int
    is_tied: bool

    def format_description(self) -> str:
        return f"k = {self.k}: {self.label}{', after a tie' if self.is_tied else ''}"


class PredictionByKBar(QWidget):
    """One cell for each k, in the color of its predicted class. `=` marks a broken tie.

    A click or a drag emits `k_selected`.
    """

    k_selected = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._cells: list[_Cell] = []
        self._current_k = 0
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def set_prediction(self, prediction: Prediction | None, style_indices: dict[str, int]) -> None:
        cells = []
        current_k = 0
        if prediction:
            current_k = prediction.model.classifier.k_
            for k, (class_index, is_tied) in enumerate(prediction.explanation.predictions_by_k, 1):
                label = prediction.model.classes[class_index]
                cells.append(_Cell(k, label, style_indices[label], is_tied))
        if cells != self._cells or current_k != self._current_k:
            self._cells = cells
            self._current_k = current_k
            self.setAccessibleDescription("; ".join(cell.format_description() for cell in cells))
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, int(self.fontMetrics().height() * 1.5))

    def event(self, event: QEvent) -> bool:
        is_tooltip = event.type() == QEvent.Type.ToolTip
        if is_tooltip and isinstance(event, QHelpEvent) and (cell := self._find_cell(event.x())):
            tooltip = format_plain_tooltip(cell.format_description())
            QToolTip.showText(event.globalPos(), tooltip, self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if cell := self._find_cell(event.position().x()):
            self.k_selected.emit(cell.k)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        width = self._get_cell_width()
        style_indices = {cell.style_index for cell in self._cells}
        colors = {index: get_class_color(index) for index in style_indices}
        text_colors = {index: get_contrasting_color(color) for index, color in colors.items()}
        height = self.height()
        with QPainter(self) as painter:
            font = painter.font()
            font_scale = min(1, width / self.fontMetrics().horizontalAdvance("15="))
            font.setPointSizeF(font.pointSizeF() * font_scale)
            painter.setFont(font)
            for cell_index, cell in enumerate(self._cells):
                left = round(cell_index * width)
                rect = QRectF(left, 0, round((cell_index + 1) * width) - left - 1, height)
                painter.fillRect(rect, colors[cell.style_index])
                painter.setPen(text_colors[cell.style_index])
                text = f"{cell.k}=" if cell.is_tied else str(cell.k)
                painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, text)
                if cell.k == self._current_k:
                    painter.setPen(QPen(self.palette().windowText(), 2))
                    painter.drawRect(rect.adjusted(1, 1, -1, -1))

    def _get_cell_width(self) -> float:
        max_width = MAX_CELL_WIDTH_PER_LINE_HEIGHT * self.fontMetrics().height()
        return min(max_width, self.width() / max(1, len(self._cells)))

    def _find_cell(self, x: float) -> _Cell | None:
        cell_index = int(x // self._get_cell_width())
        return self._cells[cell_index] if 0 <= cell_index < len(self._cells) else None
