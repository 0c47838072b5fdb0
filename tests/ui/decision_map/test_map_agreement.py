"""The map shows the same result as the prediction beside it."""

import numpy as np
import pytest
from PySide6.QtWidgets import QToolButton

from knngui.analysis import QueryPoint

PLAY_TENNIS = """Outlook,Temperature,Humidity,Wind,Play
Sunny,Hot,High,Weak,No
Sunny,Hot,High,Strong,No
Overcast,Hot,High,Weak,Yes
Rain,Mild,High,Weak,Yes
Rain,Cool,Normal,Weak,Yes
Rain,Cool,Normal,Strong,No
Overcast,Cool,Normal,Strong,Yes
Sunny,Mild,High,Weak,No
Sunny,Cool,Normal,Weak,Yes
Rain,Mild,Normal,Weak,Yes
Sunny,Mild,Normal,Strong,Yes
Overcast,Mild,High,Strong,Yes
Overcast,Hot,Normal,Weak,Yes
Rain,Mild,High,Strong,No
Sunny,Cool,High,Strong,?
"""
SETTINGS = [
    {"k": 1},
    {"k": 4, "metric": "manhattan"},
    {"k": 3, "weights": "distance", "scaling": "zscore"},
    {"k": 7, "class_weight": "balanced"},
    {"k": 8, "weights": "kriging", "scaling": "rank"},
    {"k": 40, "metric": "chebyshev"},
]


def create_random_csv(rng):
    """Return 40 rows of a shuffled mix of integer, real, long-tailed and categorical columns."""
    columns = [
        rng.integers(0, 30, 40).astype(str),
        rng.normal(size=40).round(2).astype(str),
        rng.lognormal(5, 2, 40).round(1).astype(str),
        rng.choice(["red", "green", "blue"], 40),
    ]
    columns = [columns[index] for index in rng.permutation(4)[: rng.integers(2, 5)]]
    header = [*"uvwz"[: len(columns)], "class"]
    rows = zip(*columns, rng.choice(["a", "b", "c"], 40), strict=True)
    return "\n".join(map(",".join, [header, *rows]))


def test_play_tennis_star_matches_region_and_click_keeps_values(
    create_window, create_map_driver, tmp_path
):
    (tmp_path / "tennis.csv").write_text(PLAY_TENNIS)
    window = create_window(tmp_path / "tennis.csv")
    map_driver = create_map_driver(window)
    assert window.workspace.prediction.label == map_driver.get_class_under_star() == "No"
    assert not map_driver.overlay.contour.strokes
    assert "slice" in map_driver.caption
    map_driver.click(map_driver.overlay.star.points[0].round() + 0.2)
    assert window.workspace.query_point.feature_texts == ("Sunny", "Cool", "High", "Strong")
    assert window.workspace.prediction.label == "No"


@pytest.mark.parametrize("seed", range(len(SETTINGS)))
def test_region_under_star_has_predicted_class(create_window, create_map_driver, tmp_path, seed):
    rng = np.random.default_rng(seed)
    (tmp_path / "random.csv").write_text(create_random_csv(rng))
    window = create_window(tmp_path / "random.csv")
    window.resize(1100, 480)
    workspace = window.workspace
    workspace.change_settings(**SETTINGS[seed])
    map_driver = create_map_driver(window)
    table = workspace.document.table

    def click_randomly():
        previous_values = workspace.prediction.feature_values
        axes = map_driver.axes
        map_driver.click((axes.transAxes - axes.transData).transform(rng.uniform(0.05, 0.95, 2)))
        if not workspace.map_axes.is_pca:
            changed_features = np.flatnonzero(
                workspace.prediction.feature_values != previous_values
            )
            assert set(changed_features) <= set(workspace.map_axes.plotted_features)

    def classify_row():
        workspace.classify_row(int(rng.integers(40)))

    def type_values():
        texts = [table.get_cell(rng.integers(40), column) for column in table.feature_indices]
        workspace.set_query_point(QueryPoint(tuple(texts)))

    actions = [classify_row, click_randomly, click_randomly, type_values, click_randomly]
    if len(table.feature_indices) > 2:
        actions += [window.findChild(QToolButton, "pca").click, click_randomly, classify_row]
    for action in actions:
        action()
        map_driver.wait_until_idle()
        assert map_driver.get_class_under_star() == workspace.prediction.label


def test_annotation_never_covers_neighbor(create_window, create_map_driver):
    window = create_window("sample:blobs")
    window.workspace.change_settings(k=15)
    map_driver = create_map_driver(window)
    map_driver.wait_until_idle()
    visible_count = 0
    for data_point in np.random.default_rng(0).uniform((-2, -2), (5, 5), (30, 2)):
        map_driver.click(data_point)
        annotation = map_driver.overlay.annotation
        if annotation.get_visible():
            visible_count += 1
            neighbors = window.workspace.dataset.X[window.workspace.prediction.explanation.rows]
            box = annotation.get_window_extent().padded(4)
            assert box.count_contains(map_driver.axes.transData.transform(neighbors)) == 0
    assert visible_count >= 25
