"""Parsing of dates as days since 1 January 1970."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knngui.array_types import ByteArray, FloatArray, IndexArray, IntArray
from knngui.data.arrow_arrays import concatenate_bytes, to_numpy, wrap_string_buffer

DATE_UNIT = "days since 1970"
DAY_FIRST_UNIT = f"{DATE_UNIT} (day/month/year)"
MONTH_FIRST_UNIT = f"{DATE_UNIT} (month/day/year)"
"""The unit carries the field order of `01/02/2024`, so that queries are parsed like the column."""

_MONTH_NAMES = "jan feb mar|mär apr may|mai jun jul aug sep oct|okt nov dec|dez"
_MONTH_NUMBERS = {
    name: number
    for number, names in enumerate(_MONTH_NAMES.split(), 1)
    for name in names.split("|")
}
_MONTH = rf"(?:{'|'.join(_MONTH_NUMBERS)})[a-zä]*\.?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_TIME = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))? ?(?P<meridiem>[ap]m)? ?"
    r"(?:z|utc|gmt|[a-z]{1,2}[sd]t)?(?:(?P<zone_hour>[+-]\d\d?):?(?P<zone_minute>\d\d)?)?"
)
_DATE_FORMS = (
    r"\d{4}[-/.] ?\d\d?[-/.] ?\d\d?\.?",
    r"\d\d?[-/.] ?\d\d?[-/.] ?(\d\d|\d{4})",
    r"(19|20)\d\d-[01]\d",
    rf"\d\d?\.?[- ]{_MONTH}[- ]\d{{2,4}}",
    rf"{_MONTH} (\d\d?,? )?\d{{4}}",
    r"\d{4}年\d\d?月(\d\d?日)?",
)
_DATE = rf"({_WEEKDAY})?({'|'.join(_DATE_FORMS)})(,?[ t]{_TIME})?"
_TIME_OR_DURATION = rf"(\d+ days?,? )?{_TIME}"
_NUMBER_FIRST_FIELDS = (
    rf"(?P<first>\d{{4}}|\d\d?)(?P<separator>[-/. 年]) ?(?P<middle>\d\d?|{_MONTH})"
    r"(?:[-/. 月] ?(?P<last>\d{4}|\d\d?)?)?[.日]?"
)
_MONTH_FIRST_FIELDS = rf"(?P<middle>{_MONTH}) (?:(?P<first>\d\d?),? )?(?P<last>\d{{4}})"
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_MAX_FIELD_LENGTH = 12
_MAX_FORMATTED_DAYS = 350_000
_FIRST_TWO_DIGIT_YEAR = 1930
"""Spreadsheets read the years 30 to 99 as 1930 to 1999."""


class ParsedDates(NamedTuple):
    days: FloatArray
    """Shape (text_count,): NaN for a text that is not a valid date."""
    unit: str
    is_order_ambiguous: bool
    """Whether day-first and month-first both fit every text, and give different dates."""


def is_date(text: str) -> bool:
    """Return True if the casefolded `text` has the form of a date, with an optional time."""
    # Compiling the pattern takes milliseconds, which a table of names need not pay.
    return any(map(str.isdigit, text)) and bool(re.fullmatch(_DATE, text))


def is_time(text: str) -> bool:
    """Return True if the casefolded `text` has the form of a time of day or a duration."""
    return ":" in text and bool(re.fullmatch(_TIME_OR_DURATION, text))


def parse_dates(texts: pa.Array, unit: str = DATE_UNIT) -> ParsedDates:
    """Parse `texts` with the field order of `unit`, or infer the order if it names none."""
    first, middle, last, time_of_day = (np.full(len(texts), np.nan) for _ in range(4))
    is_year_first, needs_order, has_periods = np.zeros((3, len(texts)), bool)
    for rows, template in _group_by_template(texts):
        match = template.match
        month_number = _MONTH_NUMBERS.get(match["middle"][:3].lower())
        first[rows] = template.read_field("first", 1)
        middle[rows] = month_number or template.read_field("middle")
        last[rows] = template.read_field("last", np.nan)
        time_of_day[rows] = template.read_time_of_day()
        has_leading_year = len(match["first"] or "") == 4
        is_year_first[rows] = has_leading_year
        needs_order[rows] = not (has_leading_year or month_number)
        has_periods[rows] = match.groupdict().get("separator") == "."
    is_order_ambiguous = False
    if unit == DATE_UNIT and needs_order.any():
        day_first_count = np.count_nonzero(needs_order & (first > 12))
        month_first_count = np.count_nonzero(needs_order & (middle > 12))
        is_day_first = bool(day_first_count > month_first_count)
        if day_first_count == month_first_count:
            # Dates with periods are always day-first.
            is_day_first = bool(has_periods[needs_order.argmax()])
            is_order_ambiguous = not is_day_first and bool((first != middle)[needs_order].any())
        unit = DAY_FIRST_UNIT if is_day_first else MONTH_FIRST_UNIT
    is_month_first = needs_order & (unit == MONTH_FIRST_UNIT)
    full_year = last + np.where(last < _FIRST_TWO_DIGIT_YEAR % 100, 2000, 1900)
    year = np.where(is_year_first, first, np.where(last < 100, full_year, last))
    month = np.where(is_month_first, first, middle)
    day = np.where(is_month_first, middle, first)
    day = np.where(is_year_first, np.nan_to_num(last, nan=1), day)
    return ParsedDates(count_days(year, month, day) + time_of_day, unit, is_order_ambiguous)


def format_date(days: float) -> str:
    """Return `days` since 1970 as an ISO date, with the time of day unless it is midnight."""
    if not abs(days) < _MAX_FORMATTED_DAYS:
        return f"{days:g}"
    timestamp = np.datetime64(round(days * 86_400), "s")
    return str(timestamp).removesuffix(":00").removesuffix("T00:00").replace("T", " ")


def parse_compact_dates(values: FloatArray) -> FloatArray:
    """Convert numbers such as 20240105 to days. The other numbers become NaN."""
    values = np.where((values >= 19000101) & (values <= 21001231) & (values % 1 == 0), values, 0)
    return count_days(values // 10_000, values // 100 % 100, values % 100)


def count_days(year: FloatArray, month: FloatArray, day: FloatArray) -> FloatArray:
    """Return the days since 1970 of each date, or NaN if the calendar has no such date."""
    month_indices = np.nan_to_num((year - 1970) * 12 + month - 1).astype(np.int64)
    month_starts, next_month_starts = (
        indices.astype("datetime64[M]").astype("datetime64[D]").astype(np.float64)
        for indices in (month_indices, month_indices + 1)
    )
    days = month_starts + day - 1
    is_valid = ~np.isnan(year) & (month >= 1) & (month <= 12) & (day >= 1)
    return np.where(is_valid & (days < next_month_starts), days, np.nan)


class _Template(NamedTuple):
    """Texts that differ only in their digits, so that each field has one byte offset in all."""

    match: re.Match[str]
    data: ByteArray
    starts: IntArray
    """The offset in `data` of each text."""

    def read_field(self, name: str, default: float = 0) -> FloatArray | float:
        """Return the magnitude of the numeric field `name` in each text, or `default` if absent."""
        if not (field := self.match[name]):
            return default
        offset = len(self.match.string[: self.match.start(name)].encode())
        values = np.zeros(len(self.starts))
        field = field[:_MAX_FIELD_LENGTH]
        for index, character in enumerate(field, offset):
            if character == "0":
                values = 10 * values + (self.data[index:].take(self.starts) - ord("0"))
        decimal_count = len(field.replace(",", ".").partition(".")[2])
        return values / 10.0**decimal_count

    def read_time_of_day(self) -> FloatArray:
        """Return a fraction of a day, in UTC if the texts have a numeric offset."""
        hour = self.read_field("hour")
        if meridiem := self.match["meridiem"]:
            hour = hour % 12 + 12 * (meridiem.lower() == "pm")
        minute = self.read_field("minute")
        zone_minutes = 60 * self.read_field("zone_hour") + self.read_field("zone_minute")
        zone_sign = -1 if (self.match["zone_hour"] or "").startswith("-") else 1
        seconds = 60 * (60 * hour + minute - zone_sign * zone_minutes) + self.read_field("second")
        return np.where((hour <= 24) & (minute < 60), seconds / 86_400, np.nan)


def _group_by_template(texts: pa.Array) -> Iterator[tuple[IndexArray, _Template]]:
    """Yield the indices and the template of each group of dates, with one regex match a group."""
    if not len(texts):
        return
    data = concatenate_bytes(texts)
    offsets = np.concatenate(([0], np.cumsum(to_numpy(pc.binary_length(texts)))))
    templates = pc.dictionary_encode(wrap_string_buffer(data.translate(_DIGITS_TO_ZERO), offsets))
    codes = to_numpy(templates.indices)
    row_groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    for text, rows in zip(templates.dictionary.to_pylist(), row_groups, strict=True):
        for fields in (_NUMBER_FIRST_FIELDS, _MONTH_FIRST_FIELDS):
            pattern = rf"(?i)\s*(?:{_WEEKDAY})?{fields}(?:,?[ t]{_TIME})?\s*"
            # Only ASCII digits were replaced, and only those can be read.
            if match := re.fullmatch(pattern.replace(r"\d", "0"), text):
                yield rows, _Template(match, np.frombuffer(data, np.uint8), offsets[rows])
                break
