"""The type of a specification, and the validation, parsing and formatting of values."""

import csv
import io
import math
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from numbers import Integral, Real
from typing import Any

from knngui.errors import InputError

MAX_MAGNITUDE = 1e100
"""The largest absolute value of a feature or a weight."""


class Stage(Enum):
    """When a setting takes effect. Changing a `VOTE` setting needs no new fit."""

    FIT = auto()
    VOTE = auto()


class ValueType(Enum):
    INTEGER = auto()
    NUMBER = auto()
    CHOICE = auto()
    FEATURE_WEIGHTS = auto()
    CLASS_WEIGHTS = auto()


class ClassWeights(dict[Any, float]):
    """Weights by class. It is hashable, so it must not be changed."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


@dataclass(frozen=True)
class Choice:
    """One value of a setting. `label` is the textbook's term, as written within a sentence."""

    value: str
    label: str
    tooltip: str

    @property
    def title(self) -> str:
        """`label` as the first word of a control."""
        return self.label[0].upper() + self.label[1:]


@dataclass(frozen=True, kw_only=True)
class ParameterSpec:
    """One setting. `name` is its attribute in `Settings` and its argument in `KNNClassifier`."""

    name: str
    stored_key: str
    """The key in JSON output and in stored formats. It must never change."""
    option: str
    label: str
    tooltip: str
    stage: Stage
    value_type: ValueType
    default: Any
    choices: tuple[Choice, ...] = ()
    minimum: float = 0
    maximum: float = math.inf
    metavar: str | None = None
    requires: tuple[str, str] | None = None
    """The (name, value) of another setting without which this one has no effect."""
    is_always_reported: bool = True
    """If False, JSON output has this setting only while it is set and has an effect."""

    @cached_property
    def values(self) -> tuple[str, ...]:
        return tuple(choice.value for choice in self.choices)

    def get_choice(self, value: str) -> Choice:
        return self.choices[self.values.index(self.validate_value(value))]

    def is_active(self, settings: object) -> bool:
        """Return True if this setting has an effect under the other `settings`."""
        return self.requires is None or getattr(settings, self.requires[0]) == self.requires[1]

    def validate_value(self, value: Any) -> Any:
        """Return `value` in its canonical, hashable type, or raise `InputError`."""
        if value is None and self.default is None:
            return None
        return _VALIDATORS[self.value_type](self, value)

    def parse_text(self, text: str) -> Any:
        """Return the value of the command-line argument `text`, or raise `InputError`."""
        try:
            value = _PARSERS[self.value_type](text)
        except ValueError, csv.Error:
            value = text
        return self.validate_value(value)

    def format_text(self, value: Any) -> str:
        """Return the command-line argument that `parse_text` reads as `value`."""
        if self.value_type is ValueType.FEATURE_WEIGHTS:
            return "equal" if value is None else ",".join(map(_format_number, value))
        if self.value_type is ValueType.CLASS_WEIGHTS:
            return _format_class_weights(value)
        return _format_number(value) if self.value_type is ValueType.NUMBER else str(value)


def is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _validate_integer(spec: ParameterSpec, value: Any) -> int:
    if not is_integer(value) or value < spec.minimum:
        raise InputError(
            f"{spec.name} must be an integer of at least {spec.minimum}, not {value!r}."
        )
    return int(value)


def _validate_number(spec: ParameterSpec, value: Any) -> float:
    if (
        not isinstance(value, Real)
        or isinstance(value, bool)
        or not spec.minimum <= float(value) <= spec.maximum
    ):
        bounds = (
            f"of at least {spec.minimum:g}"
            if spec.maximum == math.inf
            else f"from {spec.minimum:g} to {spec.maximum:g}"
        )
        raise InputError(f"{spec.name} must be a number {bounds}, not {value!r}.")
    return (
        int(float(value))
        if float(value).is_integer() and abs(float(value)) < 1e15
        else float(value)
    )


def _validate_choice(spec: ParameterSpec, value: Any) -> str:
    if not isinstance(value, str) or value not in spec.values:
        raise InputError(f"{spec.name} must be one of {', '.join(spec.values)}, not {value!r}.")
    return value


def _validate_feature_weights(spec: ParameterSpec, value: Any) -> tuple[float, ...]:
    try:
        if isinstance(value, str | Mapping | Set):
            raise TypeError
        weights = tuple(map(float, value))
    except TypeError, ValueError, OverflowError:
        raise InputError(
            f"{spec.name} must be numbers, one for each feature, not {value!r}."
        ) from None
    if not all(0 <= weight <= MAX_MAGNITUDE for weight in weights):
        raise InputError("Each feature weight must be a finite number, 0 or more.")
    if not any(weights):
        raise InputError("At least one feature weight must be above 0.")
    return weights


def _validate_class_weights(spec: ParameterSpec, value: Any) -> str | ClassWeights | None:
    if isinstance(value, str) and value == "balanced":
        return value
    if not isinstance(value, Mapping):
        raise InputError(
            f"{spec.name} must be balanced, or weights by class such as yes=5,no=1, not {value!r}."
        )
    weights = ClassWeights()
    for label, weight in value.items():
        weight_spec = replace(spec, name=f"The weight of the class {label!r}")
        weights[label] = _validate_number(weight_spec, weight)
    return weights or None


def _parse_class_weights(text: str) -> str | dict[str, float] | None:
    if text in ("balanced", "equal"):
        return None if text == "equal" else text
    weights = {}
    for item in next(csv.reader([text], skipinitialspace=True)) or [""]:
        label, separator, weight = item.rpartition("=")
        if not separator or label.strip() in weights:
            raise ValueError(item)
        weights[label.strip()] = float(weight)
    return weights


def _format_class_weights(value: str | Mapping[Any, float] | None) -> str:
    if not isinstance(value, Mapping):
        return value or "equal"
    buffer = io.StringIO()
    csv.writer(buffer).writerow(
        f"{label}={_format_number(weight)}" for label, weight in value.items()
    )
    return buffer.getvalue().removesuffix("\r\n")


def _parse_feature_weights(text: str) -> list[float] | None:
    return None if text == "equal" else [float(item) for item in text.split(",")]


def _format_number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


_VALIDATORS: dict[ValueType, Callable[[ParameterSpec, Any], Any]] = {
    ValueType.INTEGER: _validate_integer,
    ValueType.NUMBER: _validate_number,
    ValueType.CHOICE: _validate_choice,
    ValueType.FEATURE_WEIGHTS: _validate_feature_weights,
    ValueType.CLASS_WEIGHTS: _validate_class_weights,
}
_PARSERS: dict[ValueType, Callable[[str], Any]] = {
    ValueType.INTEGER: int,
    ValueType.NUMBER: float,
    ValueType.CHOICE: str,
    ValueType.FEATURE_WEIGHTS: _parse_feature_weights,
    ValueType.CLASS_WEIGHTS: _parse_class_weights,
}
