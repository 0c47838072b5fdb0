import numpy as np
import pytest
from matplotlib.text import Text
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QLabel, QSpinBox, QTableView, QToolButton

from knngui.analysis import QueryPoint
from knngui.analysis.decision_map.axes_spec import AxesSpec
from knngui.data import Role
from knngui.data.editing.edits import rename_column, set_roles


@pytest.fixture
def map_driver(films_window, create_map_driver):
    return create_map_driver(films_window)


def get_prediction_text(window):
    return window.findChild(QLabel, "prediction").text()


def test_click_classifies_integers_and_edits_nothing(films_window, map_driver):
    map_driver.click((90, 20))
    assert get_prediction_text(films_window) == "action movie"
    assert films_window.workspace.query_point.feature_texts == ("90", "20")
    assert not films_window.workspace.document.is_modified
    assert films_window.workspace.document.table.get_cell(6, 0) == "18"


def test_prediction_follows_drag_and_arrow_keys(films_window, map_driver):
    map_driver.drag((10, 80), (50, 50), (80, 10))
    assert get_prediction_text(films_window) == "action movie"
    QTest.keyClick(map_driver.canvas, Qt.Key.Key_Right)
    QTest.keyClick(map_driver.canvas, Qt.Key.Key_Up, Qt.KeyboardModifier.ShiftModifier)
    map_driver.wait_until_idle()
    assert films_window.workspace.query_point.feature_texts == ("81", "20")


def test_regions_have_class_colors(map_driver):
    orange = map_driver.get_color((20, 55))
    blue = map_driver.get_color((75, 35))
    assert orange.red() > orange.blue()
    assert blue.blue() > blue.red()


def test_aspect_is_equal_without_scaling_until_freed(films_window, map_driver):
    def get_aspect_ratio():
        width, height = np.diff(map_driver.axes.transData.transform([(0, 0), (50, 50)]), axis=0)[0]
        return width / height

    assert get_aspect_ratio() == pytest.approx(1, rel=1e-3)
    films_window.findChild(QAction, "equal_aspect").trigger()
    map_driver.wait_until_idle()
    assert map_driver.axes.get_xlim() == pytest.approx((-9, 111))
    assert map_driver.axes.get_ylim() == pytest.approx((-8.2, 114.2))


def test_zoom_pan_and_fit_keep_query_point(films_window, map_driver):
    limits = map_driver.axes.get_xlim()
    point = films_window.workspace.query_point
    fit_button = map_driver.canvas.findChild(QToolButton)
    map_driver.scroll_wheel((50, 50), 3)
    assert np.ptp(map_driver.axes.get_xlim()) == pytest.approx(np.ptp(limits) / 1.25**3)
    left = map_driver.axes.get_xlim()[0]
    map_driver.drag((50, 50), (55, 50), (60, 50), button=Qt.MouseButton.RightButton)
    assert map_driver.axes.get_xlim()[0] == pytest.approx(left - 10, abs=0.5)
    assert fit_button.isVisible()
    fit_button.click()
    map_driver.wait_until_idle()
    assert map_driver.axes.get_xlim() == pytest.approx(limits)
    assert films_window.workspace.query_point == point
    assert not fit_button.isVisible()


def test_hover_and_shift_click_highlight_row(films_window, map_driver):
    map_driver.hover((50, 50))
    map_driver.hover((1, 81))
    assert films_window.workspace.hovered_rows.rows.tolist() == [2]
    map_driver.click((1, 81), modifiers=Qt.KeyboardModifier.ShiftModifier)
    selected = films_window.findChild(QTableView, "neighbours").selectionModel().selectedRows()
    assert [index.data() for index in selected] == ["3"]


def test_latest_click_and_k_win(films_window, map_driver):
    for k, data_point in enumerate([(5, 95), (95, 5), (10, 90), (80, 30)], 1):
        films_window.findChild(QSpinBox, "k").setValue(k)
        pixel = map_driver.get_pixel_position(data_point)
        QTest.mouseClick(map_driver.canvas, Qt.MouseButton.LeftButton, pos=pixel)
        assert films_window.property("busy")
    map_driver.wait_until_idle()
    assert get_prediction_text(films_window) == "action movie"
    assert films_window.findChild(QTableView, "neighbours").model().rowCount() == 4


def test_click_on_cleared_point_fills_only_plotted_features(create_window, create_map_driver):
    window = create_window("sample:iris")
    assert window.workspace.map_axes.plotted_features == (2, 3)
    map_driver = create_map_driver(window)
    window.workspace.set_query_point(None)
    map_driver.wait_until_idle()
    map_driver.click((6, 2))
    used_mask = window.workspace.prediction.explanation.used_feature_mask
    assert used_mask.tolist() == [False, False, True, True]
    assert "only" in window.findChild(QLabel, "prediction_notes").text()
    assert "accuracy uses all 4" in map_driver.caption
    assert map_driver.overlay.contour.strokes


def test_selecting_other_axis_swaps_axes(films_window, map_driver):
    films_window.findChild(QComboBox, "x_axis").setCurrentIndex(1)
    map_driver.wait_until_idle()
    axes = map_driver.axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Kissing lens", "Fighting lens")
    map_driver.click((90, 20))
    assert get_prediction_text(films_window) == "affectional film"


def test_log_axis_takes_clicks_in_column_units(films_window, map_driver, qtbot):
    with qtbot.waitSignal(films_window.workspace.map_axes.spec_changed):
        films_window.findChild(QAction, "log_x_axis").trigger()
    map_driver.wait_until_idle()
    assert (map_driver.axes.get_xscale(), map_driver.axes.get_yscale()) == ("symlog", "linear")
    map_driver.click((20, 70))
    assert films_window.workspace.query_point.feature_texts == ("20", "70")
    QTest.keyClick(map_driver.canvas, Qt.Key.Key_Right)
    map_driver.wait_until_idle()
    assert films_window.workspace.query_point.feature_texts == ("21", "70")


def test_axes_spec_is_applied_and_follows_renamed_column(create_window, create_map_driver):
    window = create_window("sample:iris")
    map_axes = window.workspace.map_axes
    names = [column.name for column in window.workspace.document.table.columns]
    map_axes.set_spec(AxesSpec((names[1], names[0]), False, (True, False)))
    map_driver = create_map_driver(window)
    map_driver.wait_until_idle()
    window.workspace.document.apply_edit("Rename", rename_column(1, "breadth"))
    map_driver.wait_until_idle()
    assert map_axes.spec == AxesSpec(("breadth", names[0]), False, (True, False))
    assert (map_driver.axes.get_xlabel(), map_driver.axes.get_xscale()) == ("breadth", "symlog")


def test_click_on_pca_fills_every_feature(create_window, create_map_driver):
    window = create_window("sample:penguins")
    window.workspace.set_query_point(None)
    window.findChild(QToolButton, "pca").click()
    map_driver = create_map_driver(window)
    map_driver.wait_until_idle()
    assert "of the variance" in map_driver.axes.get_xlabel()
    map_driver.click((0.5, 0.1))
    assert window.workspace.prediction.explanation.used_feature_mask.all()


def test_one_feature_gives_strip_and_category_gives_bands(
    create_window, create_map_driver, tmp_path
):
    strip_path = tmp_path / "strip.csv"
    strip_path.write_text("size,class\n1.5,a\n2.5,a\n8.5,b\n9.5,b\n")
    window = create_window(strip_path)
    create_map_driver(window).click((8, 0.3))
    assert get_prediction_text(window) == "b"
    bands_path = tmp_path / "bands.csv"
    bands_path.write_text("size,sky,class\n1.5,sun,a\n2.5,sun,a\n1.5,rain,b\n2.5,rain,b\n")
    window = create_window(bands_path)
    create_map_driver(window).click((2, 0.8))
    assert (window.workspace.query_point.feature_texts[1], get_prediction_text(window)) == (
        "sun",
        "a",
    )


def test_special_class_names_are_drawn_literally(create_window, create_map_driver, tmp_path):
    names = ["$$", "_<b>x", "爱情片"]
    lines = [f"{30 * index + y},{y},{name}" for index, name in enumerate(names) for y in (1, 2, 4)]
    (tmp_path / "names.csv").write_text("\n".join(["$a$,_b,class", *lines]), encoding="utf-8")
    window = create_window(tmp_path / "names.csv")
    map_driver = create_map_driver(window)
    for index, name in enumerate(names):
        map_driver.click((30 * index + 3, 3))
        assert get_prediction_text(window) == name
    texts = {text.get_text() for text in map_driver.canvas.figure.findobj(Text)}
    assert {f"{name} (3)" for name in names} <= texts


def test_large_table_is_drawn_as_density_until_zoomed_in(
    create_window, create_map_driver, tmp_path
):
    points = np.random.default_rng(0).random((20_000, 2))
    lines = [f"{x:.5f},{y:.5f},{'ab'[int(x > 0.5)]}" for x, y in points]
    (tmp_path / "large.csv").write_text("\n".join(["x,y,class", *lines]))
    window = create_window(tmp_path / "large.csv")
    map_driver = create_map_driver(window)
    assert len(map_driver.axes.images) == 2
    map_driver.scroll_wheel((0.5, 0.5), 8)
    assert len(map_driver.axes.images) == 1
    map_driver.click((0.52, 0.5))
    assert get_prediction_text(window) == "b"


@pytest.mark.parametrize(
    "name", ["messy/titanic.csv", "published/penguins.csv", "published/optdigits.tra"]
)
def test_click_on_public_table_matches_region(create_window, create_map_driver, public_data, name):
    window = create_window(public_data / name)
    map_driver = create_map_driver(window)
    map_driver.click((np.mean(map_driver.axes.get_xlim()), np.mean(map_driver.axes.get_ylim())))
    assert get_prediction_text(window) in window.workspace.dataset.classes
    assert get_prediction_text(window) == map_driver.get_class_under_star()


@pytest.mark.parametrize("title", ["Fitting the model", "Laying out the map", "Drawing the map"])
def test_cancel_removes_previous_decision_regions(films_window, map_driver, title):
    workspace = films_window.workspace
    assert map_driver.axes.images

    def cancel_task():
        for task in workspace.tasks.visible_tasks:
            if task.title == title:
                workspace.tasks.cancel_by_user(task)

    workspace.model_changed.connect(cancel_task)
    workspace.map_axes.changed.connect(cancel_task)
    workspace.change_settings(k=5)
    cancel_task()
    map_driver.wait_until_idle()
    assert not any(axes.images for axes in map_driver.canvas.figure.axes)


def test_focus_ring_follows_focus(films_window, map_driver, qtbot):
    canvas = map_driver.canvas
    unfocused_color = canvas.grab().toImage().pixelColor(0, 50)
    films_window.activateWindow()
    canvas.setFocus()
    qtbot.waitUntil(canvas.hasFocus)
    assert (
        canvas.grab().toImage().pixelColor(0, 50)
        == canvas.palette().highlight().color()
        != unfocused_color
    )


def test_layer_actions_toggle_voronoi_edges_and_row_names(films_window, map_driver):
    films_window.workspace.change_settings(k=1)
    map_driver.wait_until_idle()
    assert map_driver.scene.regions.voronoi_mask.any()
    assert not map_driver.axes.texts
    films_window.commands["show_voronoi"].trigger()
    films_window.commands["show_row_names"].trigger()
    map_driver.wait_until_idle()
    assert map_driver.scene.regions.voronoi_mask is None
    assert [text.get_text() for text in map_driver.axes.texts] == list("1234567")


def test_test_rows_are_hollow_and_in_legend(films_window, map_driver):
    films_window.workspace.set_query_point(QueryPoint(("50", "50")))
    films_window.workspace.accuracy.test_rows.set_rows([2])
    map_driver.wait_until_idle()
    markers = map_driver.axes.collections[-1]
    assert markers.get_offsets()[-1].tolist() == [1, 81]
    assert markers.get_facecolors()[-1].tolist() == [1, 1, 1, 1]
    legend_texts = {text.get_text() for text in map_driver.axes.get_legend().get_texts()}
    assert {"test row", "misclassified"} <= legend_texts


def test_drag_clears_hovered_row(films_window, map_driver):
    map_driver.hover((3, 104))
    assert films_window.workspace.hovered_rows.rows.tolist() == [0]
    map_driver.drag((3, 104), (50, 50))
    assert not len(films_window.workspace.hovered_rows.rows)


def test_extreme_zoom_draws_with_row_names(films_window, map_driver):
    films_window.commands["show_row_names"].trigger()
    map_driver.wait_until_idle()
    map_driver.canvas.controller.transform_viewport(lambda viewport: viewport.zoom(1e9, (50, 50)))
    map_driver.canvas.draw()
    map_driver.wait_until_idle()
    assert np.ptp(map_driver.axes.get_xlim()) < 1e-6


def test_map_without_dataset_shows_reason(films_window, map_driver):
    workspace = films_window.workspace
    workspace.document.apply_edit("Ignore", set_roles({2: Role.IGNORED}))
    map_driver.wait_until_idle()
    assert "label" in workspace.unavailable_reason
    assert map_driver.caption == workspace.unavailable_reason
