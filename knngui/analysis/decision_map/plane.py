"""The two-dimensional view of the feature space that a map shows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knngui.analysis.dataset import Dataset
from knngui.analysis.decision_map.axis import Axis, BandAxis, create_feature_axis, create_strip_axis
from knngui.analysis.model import Model
from knngui.array_types import FloatArray, IndexArray

type Point2D = tuple[float, float]

NO_POSITION: Point2D = (np.nan, np.nan)


@dataclass(frozen=True, eq=False)
class Plane(ABC):
    """Two axes, and the mapping between them and the features of `dataset`.

    A plane leaves the other directions of the feature space open. An *anchor*, of shape
    (feature_count,), fixes them: it is the point that the plotted slice passes through.
    """

    dataset: Dataset
    axes: tuple[Axis, Axis]

    @cached_property
    def signature(self) -> tuple[object, ...]:
        """Equal for two planes on which a position has the same meaning."""
        return (len(self.dataset.features), *(axis.signature for axis in self.axes))

    @cached_property
    def is_linear(self) -> bool:
        return all(type(axis) is Axis for axis in self.axes)

    @abstractmethod
    def compute_position(self, feature_values: FloatArray) -> Point2D:
        """Return the position of a point; NaN on an axis that its missing values leave open."""

    @abstractmethod
    def compute_anchor(self, feature_values: FloatArray) -> FloatArray:
        """Return the anchor of the slice through a point, which may have only missing values."""

    @abstractmethod
    def get_query_features(self, anchor: FloatArray) -> IndexArray:
        """Return the ascending indices of the features that queries on the slice have."""

    @abstractmethod
    def create_queries(self, axis_values: FloatArray, anchor: FloatArray) -> FloatArray:
        """Map `axis_values` (n, 2) to queries, with a column for each of `get_query_features`."""

    def get_row_positions(self, rows: IndexArray) -> FloatArray:
        """Return shape (rows, 2), skipping rows that were added after the plane was created."""
        rows = rows[rows < len(self.axes[0].positions)]
        return np.column_stack([axis.positions[rows] for axis in self.axes])

    def to_values(self, positions: FloatArray) -> FloatArray:
        pairs = zip(self.axes, positions.T, strict=True)
        return np.column_stack([axis.to_values(column) for axis, column in pairs])

    def to_positions(self, axis_values: FloatArray) -> FloatArray:
        pairs = zip(self.axes, axis_values.T, strict=True)
        return np.column_stack([axis.to_positions(column) for axis, column in pairs])

    def to_data_coordinates(self, positions: FloatArray) -> FloatArray:
        if self.is_linear:
            return positions
        pairs = zip(self.axes, positions.T, strict=True)
        return np.column_stack([axis.to_data_coordinates(column) for axis, column in pairs])


@dataclass(frozen=True, eq=False)
class FeaturePlane(Plane):
    """The plane of two features, or the strip of a single feature."""

    feature_indices: tuple[int, ...]

    @classmethod
    def from_features(
        cls,
        dataset: Dataset,
        model: Model | None,
        feature_indices: tuple[int, ...],
        log_scales: tuple[bool | None, bool | None] = (False, False),
    ) -> FeaturePlane:
        axes = [
            create_feature_axis(
                dataset.features[feature_index],
                _encode_drawn_column(dataset, model, feature_index),
                axis_index,
                log_scales[axis_index],
            )
            for axis_index, feature_index in enumerate(feature_indices)
        ]
        y_axis = axes[1] if len(axes) == 2 else create_strip_axis(dataset.table.row_count)
        return cls(dataset, (axes[0], y_axis), feature_indices)

    def compute_position(self, feature_values: FloatArray) -> Point2D:
        axis_values = np.zeros((1, 2))
        axis_values[0, : len(self.feature_indices)] = feature_values[list(self.feature_indices)]
        x, y = self.to_positions(axis_values)[0]
        return float(x), float(y)

    def compute_anchor(self, feature_values: FloatArray) -> FloatArray:
        """Plotted features are NaN, except a rare category, which the "other" band stands for."""
        anchor = feature_values.copy()
        for axis, feature_index in zip(self.axes, self.feature_indices, strict=False):
            is_rare_category = (
                isinstance(axis, BandAxis)
                and axis.has_other_band
                and anchor[feature_index] not in axis.band_values
            )
            if not is_rare_category:
                anchor[feature_index] = np.nan
        return anchor

    def get_query_features(self, anchor: FloatArray) -> IndexArray:
        feature_mask = ~np.isnan(anchor)
        feature_mask[list(self.feature_indices)] = True
        return np.flatnonzero(feature_mask)

    def create_queries(self, axis_values: FloatArray, anchor: FloatArray) -> FloatArray:
        query_features = self.get_query_features(anchor)
        queries = np.tile(anchor[query_features], (len(axis_values), 1))
        columns = np.searchsorted(query_features, self.feature_indices)
        queries[:, columns] = self.get_plotted_values(axis_values, anchor)
        return queries

    def get_plotted_values(self, axis_values: FloatArray, anchor: FloatArray) -> FloatArray:
        """Return the plotted features at `axis_values` (n, 2), resolving the "other" band."""
        values = axis_values[:, : len(self.feature_indices)].copy()
        for axis, column, index in zip(self.axes, values.T, self.feature_indices, strict=False):
            if isinstance(axis, BandAxis) and not np.isnan(anchor[index]):
                column[column == axis.band_values[-1]] = anchor[index]
        return values


def _encode_drawn_column(dataset: Dataset, model: Model | None, feature_index: int) -> FloatArray:
    """Return the feature in every table row. Training rows are drawn at their imputed values."""
    feature = dataset.features[feature_index]
    values = feature.encode_column(feature.column, slice(None))
    if model is None or feature.is_categorical or not np.isnan(values).any():
        return values
    sample_indices = np.flatnonzero(np.isnan(dataset.X[:, feature_index]))
    sample_indices = sample_indices[~np.isnan(dataset.X[sample_indices]).all(axis=1)]
    values = values.copy()
    imputed_value = model.classifier.scaler_.imputed_values[feature_index]
    values[dataset.row_indices[sample_indices]] = imputed_value
    return values
