import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from knngui.analysis import Dataset, Model, QueryPoint, Settings
from knngui.analysis.decision_map.axes_spec import AxesSpec
from knngui.data import ReadOptions, read_table, read_text
from knngui.export.image import create_map_figure
from knngui.plot.decision_map.primitives import StrokeSet
from knngui.plot.decision_map.ticks import format_compact_ticks


def draw_map(table, point=None, axes_spec=None, **settings):
    model = Model.fit(Dataset.from_table(table), Settings(**settings))
    prediction = model.predict_point(point) if point else None
    figure = create_map_figure(model, prediction, axes_spec=axes_spec or AxesSpec())
    FigureCanvasAgg(figure).draw()
    return figure


def get_visible_tick_labels(axis):
    low, high = axis.get_view_interval()
    pairs = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True)
    return [label for location, label in pairs if low <= location <= high]


def assert_texts_are_legible(figure):
    axes = figure.axes[0]
    texts = [axes.xaxis.label, axes.yaxis.label, *figure.texts, *axes.texts]
    texts += get_visible_tick_labels(axes.xaxis) + get_visible_tick_labels(axes.yaxis)
    texts += axes.get_legend().get_texts()
    boxes = []
    for text in filter(Text.get_text, texts):
        box = text.get_window_extent()
        box.y1 -= box.height / 2 * text.get_text().startswith("\n")
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), text
        assert not box.padded(-1).count_overlaps(boxes), text
        boxes.append(box)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 5e7, 1e8, 1.5e9], ["0", "50M", "100M", "1.5B"]),
        ([1990, 2000], ["1990", "2000"]),
        ([-20_000, 500], ["−20k", "500"]),
        ([0.1 + 0.2, 2.5e-7, 1e20], ["0.3", "2.5e-07", "1e+20"]),
    ],
)
def test_format_compact_ticks(values, expected):
    assert format_compact_ticks(values) == expected


def test_log_axis_keeps_column_name_and_units():
    rng = np.random.default_rng(0)
    lines = [
        f"{gross:.0f},{rng.random():.3f},{rng.choice(['a', 'b'])}"
        for gross in rng.lognormal(16, 1.5, 300)
    ]
    figure = draw_map(read_text("\n".join(["gross,score,class", *lines])))
    axes = figure.axes[0]
    assert (axes.get_xlabel(), axes.get_xscale()) == ("gross", "symlog")
    assert {"10M", "100M"} <= {label.get_text() for label in get_visible_tick_labels(axes.xaxis)}
    assert axes.collections[-1].get_offsets()[:, 0].max() > 1e8
    assert_texts_are_legible(figure)


@pytest.mark.parametrize("names", [("shop", "u"), ("u", "shop")])
def test_each_band_has_a_legible_label(names):
    rng = np.random.default_rng(0)
    shops = [f"{chr(65 + code)}ll Wide Stores Limited" for code in rng.integers(0, 20, 600)]
    lines = [f"{shop},{rng.random():.3f},{rng.choice(['a', 'b'])}" for shop in shops]
    figure = draw_map(read_text("\n".join(["shop,u,class", *lines])), axes_spec=AxesSpec(names))
    axis = figure.axes[0].xaxis if names[0] == "shop" else figure.axes[0].yaxis
    assert axis.get_majorticklocs().tolist() == list(range(12))
    assert axis.get_majorticklabels()[-1].get_text().strip() == "other (9)"
    assert_texts_are_legible(figure)


def test_minority_class_is_drawn_last():
    table = read_table("sample:generated:rows=600:class-ratio=5")
    face_colors = draw_map(table).axes[0].collections[-1].get_facecolors()
    assert len(np.unique(face_colors[-95:], axis=0)) == 1
    assert (face_colors[0] != face_colors[-1]).any()


@pytest.mark.parametrize("row_count", [1000, 8000])
def test_rare_class_is_drawn_last_and_large(row_count):
    points = np.random.default_rng(0).normal(size=(row_count, 2))
    lines = [
        f"{x:.3f},{y:.3f},{'rare' if row < 25 else 'common'}" for row, (x, y) in enumerate(points)
    ]
    markers = draw_map(read_text("\n".join(["x,y,class", *lines]))).axes[0].collections[-1]
    assert sorted(markers.get_offsets()[-25:, 0]) == pytest.approx(sorted(points[:25, 0]), abs=0.05)
    assert markers.get_sizes()[-25:].min() >= 36


def test_small_table_shows_row_names():
    lines = [
        "Alien,3,104,a",
        "Brazil,2,100,a",
        "Casablanca,1,81,a",
        "Dune,101,10,b",
        "Fargo,99,5,b",
    ]
    figure = draw_map(read_text("\n".join(["title,x,y,class", *lines])))
    assert [text.get_text() for text in figure.axes[0].texts] == [
        line.split(",")[0] for line in lines
    ]
    assert_texts_are_legible(figure)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (("", "", "4", "1"), "use only"),
        (("6", "", "4", "1"), "accuracy uses all 4"),
        (("6", "3", "4", "1"), "= 6"),
    ],
)
def test_caption_names_features_that_regions_use(texts, expected):
    table = read_table("sample:iris")
    names = tuple(column.name for column in table.columns[2:4])
    figure = draw_map(table, QueryPoint(texts), AxesSpec(names))
    assert expected in figure.texts[0].get_text()
    assert_texts_are_legible(figure)


def test_map_of_many_classes_has_bounded_legend():
    points = np.random.default_rng(0).random((2000, 2))
    lines = [f"{x:.4f},{y:.4f},c{row // 2}" for row, (x, y) in enumerate(points)]
    figure = draw_map(read_text("\n".join(["x,y,class", *lines])), k=3)
    assert any(text.get_text().endswith(" more") for text in figure.findobj(Text))
    assert_texts_are_legible(figure)


@pytest.mark.parametrize(
    ("day_count", "expected"), [(9000, "2010"), (400, "2003-07"), (4, "2003-01-03"), (1, "12:00")]
)
def test_date_axis_has_date_ticks(day_count, expected):
    days = np.linspace(0, day_count, 12).astype(int).astype("timedelta64[D]")
    dates = np.datetime64("2003-01-01") + days
    lines = [f"{date},{row % 5}.5,{'ab'[row % 2]}" for row, date in enumerate(dates)]
    figure = draw_map(read_text("\n".join(["day,y,class", *lines]), ReadOptions(number=("day",))))
    assert expected in {label.get_text() for label in get_visible_tick_labels(figure.axes[0].xaxis)}
    assert_texts_are_legible(figure)


def test_negative_kriging_weights_have_dotted_lines():
    table = read_table("sample:generated:rows=30")
    settings = {"k": 20, "weights": "kriging"}
    point = QueryPoint(("1", "1"))
    dataset = Dataset.from_table(table)
    explanation = Model.fit(dataset, Settings(**settings)).predict_point(point).explanation
    _, lines, _ = draw_map(table, point, **settings).findobj(StrokeSet)
    dotted_ends = [stroke.points[1::3] for stroke in lines.strokes if stroke.dashes]
    expected_ends = dataset.X[explanation.rows[explanation.votes < 0]]
    assert len(expected_ends)
    assert sorted(np.vstack(dotted_ends).tolist()) == sorted(expected_ends.tolist())
