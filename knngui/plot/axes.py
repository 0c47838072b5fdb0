"""Themed axes and fonts that render users' text literally."""

from collections.abc import Iterable
from functools import cache

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path

from knngui.plot.theme import Theme

BASE_FONT = "DejaVu Sans"
LAST_RESORT_FONT = "Last Resort High-Efficiency"  # bundled with matplotlib; covers all of Unicode
TICK_FONT_SCALE = 0.9

# Without `text.parse_math: False`, a class named `$$` would be parsed as mathtext.
matplotlib.rcParams.update({"text.parse_math": False, "font.family": [BASE_FONT]})


def create_axes(figure: Figure, theme: Theme) -> Axes:
    """Clear `figure` and add one `Axes` in the colors of `theme`."""
    for axes in figure.axes:  # `clear` would first rebuild their ticks.
        axes.remove()
    figure.clear()
    axes = figure.add_subplot()
    style_axes(axes, theme)
    return axes


def style_axes(axes: Axes, theme: Theme) -> None:
    axes.figure.set_facecolor(theme.background_color)
    axes.set_facecolor(theme.background_color)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(theme.muted_color)
    axes.tick_params(
        color=theme.muted_color,
        labelcolor=theme.text_color,
        labelsize=theme.font_size * TICK_FONT_SCALE,
    )
    for text in (axes.xaxis.label, axes.yaxis.label, axes.title):
        text.set(color=theme.text_color, fontsize=theme.font_size)
    for axis in (axes.xaxis, axes.yaxis):
        axis.get_offset_text().set_color(theme.muted_color)


@cache
def get_marker_path(marker: str) -> Path:
    """Return the outline of `marker`, about one unit wide."""
    style = MarkerStyle(marker)
    return style.get_path().transformed(style.get_transform())


def register_fallback_fonts(texts: Iterable[str]) -> None:
    """Append installed fonts that cover `texts` to `font.family`, for text created afterwards."""
    families = matplotlib.rcParams["font.family"]
    for character in {character for text in texts if not text.isascii() for character in text}:
        family = _find_font_family(ord(character), tuple(families))
        if family not in families:
            families.append(family)
    families.sort(key=lambda family: family == LAST_RESORT_FONT)


@cache
def _find_font_family(code_point: int, preferred_families: tuple[str, ...]) -> str:
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight == 400 and font.name != LAST_RESORT_FONT
    ]
    fonts.sort(key=lambda font: (font.name not in preferred_families, "Sans" not in font.name))
    families = (font.name for font in fonts if code_point in _read_code_points(font.fname))
    return next(families, LAST_RESORT_FONT)


@cache
def _read_code_points(font_path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(font_path).get_charmap())
    except OSError, RuntimeError:  # the file was removed or corrupted after matplotlib cached it
        return frozenset()
