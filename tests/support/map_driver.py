import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

LEFT_BUTTON = Qt.MouseButton.LeftButton
NO_MODIFIER = Qt.KeyboardModifier.NoModifier


class MapDriver:
    """Sends mouse events to a window's map, at data coordinates, and waits for each result."""

    def __init__(self, window, wait_until_idle):
        self.canvas = window.findChild(QWidget, "map")
        self.wait_until_idle = lambda: wait_until_idle(window)

    @property
    def axes(self):
        return self.canvas.figure.axes[0]

    @property
    def overlay(self):
        return self.canvas.artists.overlay

    @property
    def scene(self):
        return self.canvas.artists.scene

    @property
    def caption(self):
        return " ".join(text.get_text() for text in self.canvas.figure.texts).replace("\n", " ")

    def get_pixel_position(self, data_point):
        x, y = self.axes.transData.transform(data_point) / self.canvas.device_pixel_ratio
        return QPoint(round(x), round(self.canvas.height() - y))

    def get_color(self, data_point):
        return self.canvas.grab().toImage().pixelColor(self.get_pixel_position(data_point))

    def get_class_under_star(self):
        """Return the class of the drawn region at the drawn star."""
        data_point = self.overlay.star.points[0]
        fractions = self.axes.transAxes.inverted().transform(
            self.axes.transData.transform(data_point)
        )
        viewport = self.scene.viewport
        return self.scene.regions.get_class(viewport.low + np.array(viewport.span) * fractions)

    def click(self, data_point, button=LEFT_BUTTON, modifiers=NO_MODIFIER):
        QTest.mouseClick(self.canvas, button, modifiers, self.get_pixel_position(data_point))
        self.wait_until_idle()

    def hover(self, data_point):
        QTest.mouseMove(self.canvas, self.get_pixel_position(data_point))

    def drag(self, *data_points, button=LEFT_BUTTON):
        pixels = [self.get_pixel_position(data_point) for data_point in data_points]
        QTest.mousePress(self.canvas, button, NO_MODIFIER, pixels[0])
        for pixel in pixels[1:]:
            QTest.mouseMove(self.canvas, pixel)
            self.wait_until_idle()
        QTest.mouseRelease(self.canvas, button, NO_MODIFIER, pixels[-1])
        self.wait_until_idle()

    def scroll_wheel(self, data_point, notches):
        position = QPointF(self.get_pixel_position(data_point))
        event = QWheelEvent(
            position,
            position,
            QPoint(),
            QPoint(0, 120 * notches),
            Qt.MouseButton.NoButton,
            NO_MODIFIER,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
        QApplication.sendEvent(self.canvas, event)
        self.wait_until_idle()
