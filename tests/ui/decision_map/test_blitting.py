"""Redrawing some layers of the map gives the same pixels as drawing all of it."""

import numpy as np
import pytest
from PySide6.QtWidgets import QSpinBox, QTableView


def assert_matches_full_draw(map_driver):
    map_driver.wait_until_idle()
    canvas = map_driver.canvas
    partial_image = canvas.grab().toImage()
    canvas.draw()
    assert partial_image == canvas.grab().toImage()


@pytest.mark.parametrize("has_bands", [False, True])
def test_partial_redraws_match_full_draw(create_window, create_map_driver, tmp_path, has_bands):
    rng = np.random.default_rng(0)
    lines = [
        f"{x:.2f},{'abc'[int(y * 3)] if has_bands else round(y, 2)},{'no' if x < y else 'yes'}"
        for x, y in rng.random((40, 2))
    ]
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["x,y,class", *lines]))
    window = create_window(path)
    map_driver = create_map_driver(window)
    table_view = window.findChild(QTableView, "table")
    table_model = table_view.model()
    actions = [
        lambda: map_driver.drag((0.05, 0.05), (0.9, 0.9), (0.5, 0.1)),
        lambda: window.findChild(QSpinBox, "k").setValue(9),
        lambda: table_view.selectRow(3),
        lambda: table_model.setData(table_model.index(5, 0), "0.5"),
        lambda: map_driver.scroll_wheel((0.5, 0.5), 3),
        lambda: map_driver.click((0.55, 0.6)),
        lambda: table_model.setData(table_model.index(5, 2), "maybe"),
        lambda: window.workspace.set_query_point(None),
    ]
    for action in actions:
        previous_image = map_driver.canvas.grab().toImage()
        action()
        assert_matches_full_draw(map_driver)
        assert map_driver.canvas.grab().toImage() != previous_image
