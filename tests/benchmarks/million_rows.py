"""Drives a window on a large table, and prints its timings and peak memory as JSON."""

# First, as in the real program: it freezes the heap, which shortens garbage collections.
import knngui.launcher.application  # noqa: F401

# isort: split

import json
import resource
import statistics
import sys
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QTableView

from knngui.launcher.process_tuning import configure_gui_process
from knngui.state.tasks import Task
from knngui.ui import open_window
from tests.benchmarks.bare_window import empty_axes
from tests.support.map_driver import LEFT_BUTTON, NO_MODIFIER, MapDriver


def wait_until_idle(window):
    while window.property("busy"):
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()


def measure_median_time(actions):
    timestamps = [time.perf_counter()]
    for action in actions:
        action()
        timestamps.append(time.perf_counter())
    return statistics.median(end - start for start, end in pairwise(timestamps))


def measure_longest_stall(window, action):
    """Return the longest interval between ticks of a 1 ms timer, until `action` has finished."""
    timestamps = [time.perf_counter()]
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: timestamps.append(time.perf_counter()))
    timer.start()
    action()
    wait_until_idle(window)
    timer.stop()
    return max(np.diff([*timestamps, time.perf_counter()]))


def measure_drag_step(window, driver):
    positions = [driver.get_pixel_position(point) for point in np.linspace((0, 0), (4, 3), 100)]
    QTest.mousePress(driver.canvas, LEFT_BUTTON, NO_MODIFIER, positions[0])
    seconds = measure_median_time(
        lambda position=position: (
            QTest.mouseMove(driver.canvas, position),
            wait_until_idle(window),
        )
        for position in positions
    )
    QTest.mouseRelease(driver.canvas, LEFT_BUTTON, NO_MODIFIER, positions[-1])
    return seconds


def measure_redraw(size):
    canvas = empty_axes()
    canvas.resize(size)
    QApplication.processEvents()
    seconds = measure_median_time([lambda: (canvas.draw(), canvas.repaint())] * 30)
    canvas.close()
    return seconds


def record_cancellation_latencies():
    """Return a live mapping from task title to its longest interval without a progress call.

    A task stops at its next progress call, so that interval is the worst latency of Cancel.
    """
    latencies = defaultdict(float)
    run_task = Task.run

    def run_with_timestamps(task):
        timestamps = [time.perf_counter()]
        report_progress = task.report_progress

        def record_progress(fraction):
            timestamps.append(time.perf_counter())
            report_progress(fraction)

        task.report_progress = record_progress
        try:
            return run_task(task)
        finally:
            del task.report_progress
            if task.title:
                longest = max(np.diff([*timestamps, time.perf_counter()]))
                latencies[task.title] = max(latencies[task.title], longest)

    Task.run = run_with_timestamps
    return latencies


def main(path):
    window = open_window()
    wait_until_idle(window)
    table_view = window.findChild(QTableView, "table")
    driver = MapDriver(window, wait_until_idle)
    redraw_seconds = measure_redraw(driver.canvas.size())
    latencies = record_cancellation_latencies()
    stalls = {"opening": measure_longest_stall(window, lambda: window.open_table(path))}
    drag_seconds = measure_drag_step(window, driver)
    table_model = table_view.model()
    actions = {
        "editing": lambda: table_model.setData(table_model.index(5, 0), "1.25"),
        "sorting": lambda: table_view.sortByColumn(1, Qt.SortOrder.AscendingOrder),
        "undoing": window.commands["undo"].trigger,
        "zooming": window.commands["zoom_in"].trigger,
        "redoing": window.commands["redo"].trigger,
        "saving": window.commands["save"].trigger,
        "tuning": window.commands["tune"].trigger,
    }
    stalls |= {name: measure_longest_stall(window, action) for name, action in actions.items()}
    window.commands["save_project"].trigger()
    dialog = window.findChild(QFileDialog)
    dialog.selectFile(str(Path(path).with_suffix(".knngui")))
    QApplication.processEvents()
    stalls["saving a project of"] = measure_longest_stall(window, dialog.accept)
    assert Path(path).with_suffix(".knngui").exists()
    results = {
        "redraw_seconds": redraw_seconds,
        "drag_seconds": drag_seconds,
        "stalls": stalls,
        "cancellation_latencies": latencies,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
    }
    print(json.dumps(results))
    window.workspace.tasks.close()


if __name__ == "__main__":
    application = QApplication([])
    configure_gui_process()
    main(sys.argv[1])
