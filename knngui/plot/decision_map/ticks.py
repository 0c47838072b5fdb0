"""Tick locations and labels for linear, logarithmic and banded axes."""

import math
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.ticker import (
    FixedLocator,
    Formatter,
    FuncFormatter,
    Locator,
    MaxNLocator,
    NullLocator,
    ScalarFormatter,
)

from knngui.analysis.decision_map.axis import Axis, BandAxis, DateAxis, LogAxis
from knngui.plot.axes import TICK_FONT_SCALE
from knngui.plot.theme import Theme
from knngui.text import elide_text

MAX_NUMBER_LENGTH = 7
MIN_BAND_LABEL_LENGTH = 4
MIN_SUFFIXED_MAGNITUDE = 10_000
CHARACTER_EMS = 0.6
LINE_EMS = 1.3
_SUFFIXES = ("", "k", "M", "B", "T")
_NICE_STEPS = [1, 2, 5, 10]
SECONDS_PER_DAY = 86_400
DATE_RANGE_DAYS = (-719_162, 2_932_896)  # the years 1 to 9999
_DATE_STEPS = (
    ("h", (1, 3, 6, 12)),
    ("D", (1, 2, 7, 14)),
    ("M", (1, 2, 3, 6)),
    ("Y", (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000)),
)


def estimate_text_ems(text: str) -> float:
    """Estimate the width of `text` without rendering it."""
    return sum(map(_estimate_character_ems, text))


def _estimate_character_ems(character: str) -> float:
    if character in "mwMW@%…" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if character in " iljft.,:;'!|()r-":
        return 0.35
    return 0.7 if character.isupper() else 0.63


def elide_to_width(text: str, max_ems: float) -> str:
    """Return `text` on one line, elided until its estimated width is at most `max_ems`."""
    elided = elide_text(text, max(3, int(max_ems / 0.35)))
    while len(elided) > 3 and estimate_text_ems(elided) > max_ems:
        elided = elide_text(text, len(elided) - 1)
    return elided


def format_compact_ticks(values: Sequence[float]) -> list[str]:
    """Format `values` as in `250`, `0.5`, `20k` and `100M`."""
    largest = max(map(abs, values), default=0)
    labels = []
    for value in values:
        group_count = 0
        if largest >= MIN_SUFFIXED_MAGNITUDE and 1000 <= abs(value) < 1000 ** len(_SUFFIXES):
            group_count = int(math.log10(abs(value)) + 1e-12) // 3 % len(_SUFFIXES)
        number = f"{value / 1000**group_count + 0.0:.12g}"
        if len(number) > MAX_NUMBER_LENGTH and not group_count:
            number = min(number, np.format_float_scientific(value, 11, trim="-"), key=len)
        labels.append((f"−{number[1:]}" if value < 0 else number) + _SUFFIXES[group_count])
    return labels


class _CompactFormatter(ScalarFormatter):
    """Falls back to matplotlib's common offset when compact labels would be too long."""

    _is_compact = True

    def format_ticks(self, values: Any) -> list[str]:
        # A locator may return 1e-17 for 0, between ticks of opposite signs.
        gaps = np.abs(np.diff(values))
        tolerance = gaps.min() * 1e-6 if len(gaps) and min(values) < 0 < max(values) else 0
        labels = format_compact_ticks([value * (abs(value) > tolerance) for value in values])
        self._is_compact = max(map(len, labels), default=0) <= MAX_NUMBER_LENGTH
        return labels if self._is_compact else super().format_ticks(values)

    def get_offset(self) -> str:
        return "" if self._is_compact else super().get_offset()


class _VisibleTickLocator(MaxNLocator):
    """Omits the tick beyond each end of the axis, since creating a tick takes a millisecond."""

    def __call__(self) -> Any:
        assert self.axis
        low, high = self.axis.get_view_interval()
        values = np.asarray(self.tick_values(low, high))
        tolerance = (high - low) * 1e-9
        return values[(values >= low - tolerance) & (values <= high + tolerance)]


class _SymlogLocator(Locator):
    """Ticks at 0 and powers of ten, or at finer steps when few of those are in view."""

    def __init__(self, axis: LogAxis, max_count: int) -> None:
        self._threshold = axis.threshold
        self._max_count = max_count

    def __call__(self) -> Any:
        assert self.axis is not None
        return self.tick_values(*self.axis.get_view_interval())

    def tick_values(self, vmin: float, vmax: float) -> Any:
        decade_count = math.ceil(
            math.log10(max(abs(vmin), abs(vmax), self._threshold) / self._threshold)
        )
        choices = [
            ((1, 2, 5), 1),
            ((1, 3), 1),
            *(((1,), step) for step in (1, 2, 3, 5, 10, 25, 100)),
        ]
        for multiples, step in choices:
            decades = self._threshold * 10.0 ** np.arange(step - 1, decade_count + 1, step)
            magnitudes = np.outer(decades, multiples).ravel()
            ticks = np.concatenate([-magnitudes[::-1], [0], magnitudes])
            ticks = ticks[(ticks >= vmin) & (ticks <= vmax)]
            if len(ticks) <= self._max_count:
                break
        if len(ticks) < 3 and len(multiples) == 3:
            return MaxNLocator(min(4, self._max_count), steps=_NICE_STEPS).tick_values(vmin, vmax)
        if len(multiples) == 1 or not vmin < 0 < vmax:
            return ticks
        # With room to spare, the linear range gets ticks too. A mere margin below 0 gets none.
        half = self._threshold / 2
        negative_ticks = [-half] if vmin <= -half else [-0.8 * half] * bool(vmin <= -0.8 * half)
        return np.union1d(ticks, [*negative_ticks, half])


class _DateLocator(Locator):
    """Ticks at the starts of years, months, days or hours."""

    def __init__(self, max_count: int) -> None:
        self._max_count = max_count

    def __call__(self) -> Any:
        assert self.axis is not None
        return self.tick_values(*self.axis.get_view_interval())

    def tick_values(self, vmin: float, vmax: float) -> Any:
        seconds = np.clip([vmin, vmax], *DATE_RANGE_DAYS) * SECONDS_PER_DAY
        ends = seconds.astype("datetime64[s]")
        for unit, steps in _DATE_STEPS:
            first, last = ends.astype(f"datetime64[{unit}]").astype(int)
            for step in steps:
                if (last - first) / step < self._max_count:
                    offset = 1970 % step if unit == "Y" else 0
                    counts = np.arange(first - (first + offset) % step, last + 1, step)
                    return (
                        counts.astype(f"datetime64[{unit}]").astype("datetime64[h]").astype(int)
                        / 24
                    )
        return []


class _DateFormatter(Formatter):
    """ISO 8601, down to the first unit in which the ticks are not all at its start."""

    def format_ticks(self, values: Any) -> list[str]:
        times = np.rint(np.multiply(values, 24)).astype("datetime64[h]")
        unit = next(unit for unit in "YMDh" if (times.astype(f"datetime64[{unit}]") == times).all())
        if unit == "h":
            return [
                f"{text[-2:]}:00" if text[-2:] != "00" else text[:-3] for text in times.astype(str)
            ]
        return [str(time) for time in times.astype(f"datetime64[{unit}]")]

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]


def estimate_y_tick_ems(axis: Axis, max_ems: float) -> float:
    """Estimate the width of the widest tick label on a Y axis, in ems of the tick font."""
    if isinstance(axis, BandAxis):
        return min(max_ems, max(map(estimate_text_ems, axis.labels)))
    if isinstance(axis, DateAxis):
        return CHARACTER_EMS * len("1970-01-01")
    low, high = axis.extent
    needs_more_digits = high - low < max(0.05, abs(high) / 50) and high > low
    if needs_more_digits and not isinstance(axis, LogAxis):
        return CHARACTER_EMS * MAX_NUMBER_LENGTH
    return CHARACTER_EMS * (4 if type(axis) is Axis and high - low >= 2 and low > -100 else 5)


def count_x_tick_lines(axis: Axis, length_ems: float) -> int:
    """Return 2 if band labels must alternate between two lines to fit `length_ems`, else 1."""
    if not isinstance(axis, BandAxis):
        return 1
    band_ems = length_ems / TICK_FONT_SCALE / len(axis.labels)
    return 1 if max(map(estimate_text_ems, axis.labels)) + 0.5 <= band_ems else 2


def configure_ticks(
    target: MatplotlibAxis, axis: Axis, length_ems: float, max_label_ems: float | None, theme: Theme
) -> None:
    """Set the scale and ticks of `target`. `max_label_ems` is None for the X axis."""
    if isinstance(axis, BandAxis):
        _configure_band_ticks(target, axis, length_ems, max_label_ems, theme)
        return
    if isinstance(axis, DateAxis):
        target.set_major_locator(_DateLocator(int(np.clip(length_ems / 6.5, 2, 7))))
        target.set_major_formatter(_DateFormatter())
        return
    if isinstance(axis, LogAxis):
        set_scale = target.axes.set_xscale if max_label_ems is None else target.axes.set_yscale
        # With `linscale=0.9`, the linear range is as long as one decade, as in `LogAxis`.
        set_scale("symlog", linthresh=axis.threshold, linscale=0.9)
        max_count = int(np.clip(length_ems / (4.5 if max_label_ems is None else 3), 3, 9))
        target.set_major_locator(_SymlogLocator(axis, max_count))
        target.set_minor_locator(NullLocator())
    else:
        max_count = int(np.clip(length_ems / 5, 2, 7))
        target.set_major_locator(_VisibleTickLocator(max_count, steps=_NICE_STEPS))
    target.set_major_formatter(_CompactFormatter())


def _configure_band_ticks(
    target: MatplotlibAxis,
    axis: BandAxis,
    length_ems: float,
    max_label_ems: float | None,
    theme: Theme,
) -> None:
    band_count = len(axis.labels)
    band_ems = length_ems / TICK_FONT_SCALE / band_count
    line_count = 1
    if max_label_ems is None:
        line_count = count_x_tick_lines(axis, length_ems)
        stride = math.ceil(MIN_BAND_LABEL_LENGTH * CHARACTER_EMS / (band_ems * line_count))
        max_label_ems = band_ems * line_count * stride - 0.5
    else:
        stride = math.ceil(1.05 / band_ems)
    labels = {
        band: "\n" * (rank % line_count) + elide_to_width(axis.labels[band], max_label_ems)
        for rank, band in enumerate(range(0, band_count, stride))
    }
    target.set_major_locator(FixedLocator(list(labels)))
    target.set_major_formatter(FuncFormatter(lambda position, _: labels.get(round(position), "")))
    target.set_tick_params(which="both", length=0)
    target.set_tick_params(length=3.5 * (stride > 1 or line_count > 1))
    if stride == 1:
        target.set_minor_locator(FixedLocator([band + 0.5 for band in range(band_count - 1)]))
        target.grid(True, which="minor", color=theme.muted_color, alpha=0.25, linewidth=0.6)
