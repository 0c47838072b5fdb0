"""The accuracy and the confidence calibration of the current model, shared by every view."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from knngui.analysis import Model, evaluate
from knngui.analysis.accuracy_summary import AccuracySummary
from knngui.analysis.evaluation.confidence import (
    ConfidenceModel,
    calibrate_confidence,
    fit_confidence,
)
from knngui.analysis.evaluation.tuning_estimate import TuningEstimate
from knngui.analysis.sampling import compute_max_scored_rows
from knngui.data import read_query_table
from knngui.progress import ProgressCallback, create_subprogress
from knngui.state.async_result import AsyncResult
from knngui.state.row_selection import RowSelection
from knngui.state.tasks import TaskRunner

MIN_DELAYED_ROWS = 100_000
DELAY_MS = 100
"""On a large table, scoring starts after the prediction and the repaints, which it would slow."""


@dataclass(frozen=True)
class ScoringMethod:
    """Leave-one-out, unless one of the first three fields is set."""

    fold_count: int | None = None
    holdout_fraction: float | None = None
    test_path: Path | None = None
    seed: int = 0
    scores_all_rows: bool = False


class _Measurement(NamedTuple):
    summary: AccuracySummary
    confidence: ConfidenceModel | None


class AccuracyState(QObject):
    """Scores the model in the background, by the method that the user selected.

    `summary` and `confidence` are None from the moment that they are outdated. Without a summary,
    `is_pending` or `is_cancelled` is True, or else `unavailable_reason` may give the cause.
    """

    changed = Signal()
    confidence_changed = Signal()
    tuning_requested = Signal(str)  # the objective

    def __init__(
        self, tasks: TaskRunner, misclassified_rows: RowSelection, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._misclassified_rows = misclassified_rows
        self._model: Model | None = None
        self._estimate: TuningEstimate | None = None
        self._is_fitting = False
        self._fit_error_message = ""
        self._is_calibrated = False
        self._marks_misclassified = False
        self._measurement: AsyncResult[_Measurement] = AsyncResult(
            tasks, "accuracy", self, "Measuring accuracy"
        )
        self._calibration: AsyncResult[ConfidenceModel | None] = AsyncResult(
            tasks, "confidence", self, "Calibrating confidence"
        )
        self.test_rows = RowSelection(self)
        self.method = ScoringMethod()
        self.confidence: ConfidenceModel | None = None
        self._measurement.finished.connect(self._on_measurement_finished)
        self._calibration.finished.connect(lambda: self._set_confidence(self._calibration.value))

    @property
    def summary(self) -> AccuracySummary | None:
        measurement = self._measurement.value
        return measurement.summary if measurement else None

    @property
    def is_pending(self) -> bool:
        return self._is_fitting or self._measurement.is_pending

    @property
    def is_cancelled(self) -> bool:
        return self._measurement.is_cancelled

    @property
    def unavailable_reason(self) -> str:
        return self._measurement.error_message if self._model else self._fit_error_message

    def reset(self) -> None:
        """Drop the parts of the method that belonged to the previous table."""
        self.method = replace(self.method, test_path=None, seed=0, scores_all_rows=False)

    def invalidate(self) -> None:
        """Discard the results, since the model is being refitted."""
        self._discard_results()
        self._is_fitting = True
        self._emit_changed()

    def set_model(
        self, model: Model | None, estimate: TuningEstimate | None, unavailable_reason: str
    ) -> None:
        """Score `model`. If it is None, `unavailable_reason` says why."""
        self._discard_results()
        self._is_fitting = False
        self._model = model
        self._estimate = estimate
        self._fit_error_message = unavailable_reason
        self.recompute()

    def set_method(self, method: ScoringMethod) -> None:
        self.method = method
        self.recompute()

    def set_marks_misclassified(self, is_enabled: bool) -> None:
        """Keep the misclassified rows marked. Those of a hold-out split always are."""
        self._marks_misclassified = is_enabled
        self._update_marks()

    def recompute(self) -> None:
        if self._model:
            is_large = self._model.training_row_count >= MIN_DELAYED_ROWS
            work = partial(_measure, self._model, self.method, self._estimate)
            self._measurement.request(work, DELAY_MS if is_large else 0)
        self._emit_changed()

    def _discard_results(self) -> None:
        self._measurement.clear()
        self._calibration.clear()
        self._model = None
        self._set_confidence(None)
        self._is_calibrated = False

    def _on_measurement_finished(self) -> None:
        measurement = self._measurement.value
        if measurement and self.method == ScoringMethod():
            self._set_confidence(measurement.confidence)
        elif self._model and not (
            self._is_calibrated or self._calibration.is_pending or self.is_cancelled
        ):
            # Calibration is by leave-one-out whatever the method, so that every output agrees.
            self._calibration.request(partial(fit_confidence, self._model, self._estimate))
        self._emit_changed()

    def _set_confidence(self, confidence: ConfidenceModel | None) -> None:
        self._is_calibrated = True
        if confidence is not self.confidence:
            self.confidence = confidence
            self.confidence_changed.emit()

    def _emit_changed(self) -> None:
        self._update_marks()
        self.changed.emit()

    def _update_marks(self) -> None:
        evaluation = self.summary.evaluation if self.summary else None
        if evaluation is None or evaluation.test_table:
            self.test_rows.clear()
            self._misclassified_rows.clear()
            return
        is_holdout = evaluation.holdout_rows is not None
        self.test_rows.set_rows([] if evaluation.holdout_rows is None else evaluation.holdout_rows)
        if is_holdout or self._marks_misclassified:
            rows = evaluation.row_indices[evaluation.y_true != evaluation.y_pred]
            self._misclassified_rows.set_rows(rows, self)
        else:
            self._misclassified_rows.clear()


def _measure(
    model: Model,
    method: ScoringMethod,
    estimate: TuningEstimate | None,
    progress: ProgressCallback,
) -> _Measurement:
    test_table = None
    if method.test_path:
        test_table = read_query_table(
            method.test_path, model.dataset.table, progress=create_subprogress(progress, 0, 0.1)
        )
    evaluation = evaluate(
        model,
        folds=method.fold_count,
        holdout=method.holdout_fraction,
        test=test_table,
        max_rows=None if method.scores_all_rows else compute_max_scored_rows(model.dataset),
        seed=method.seed,
        progress=create_subprogress(progress, 0.1, 0.9),
    )
    summary = AccuracySummary.from_evaluation(
        evaluation, estimate, create_subprogress(progress, 0.9, 1)
    )
    # These properties are cached here, so that showing them does not block the GUI thread.
    metrics = summary.class_metrics
    _ = summary.verdict, evaluation.confusion_counts, metrics.misclassifications
    progress(1)
    _ = metrics.roc_curves
    is_default = method == ScoringMethod()
    confidence = calibrate_confidence(model, evaluation, estimate) if is_default else None
    return _Measurement(summary, confidence)
