"""The public tuning functions."""

from collections.abc import Mapping
from typing import Any

from knngui.analysis.accuracy_summary import summarize_accuracy
from knngui.analysis.dataset import Dataset
from knngui.analysis.evaluation.cross_validation import check_enough_rows, evaluate
from knngui.analysis.evaluation.tuning_estimate import (
    OBJECTIVES,
    TuningEstimate,
    compute_fingerprint,
)
from knngui.analysis.model import Model
from knngui.analysis.sampling import compute_max_training_count
from knngui.analysis.settings import Settings
from knngui.analysis.tuning import nested_cv
from knngui.analysis.tuning.result import TuningResult
from knngui.analysis.tuning.search import HyperparameterSearch, compute_default_max_k
from knngui.data import AlignedTable, Table
from knngui.errors import InputError
from knngui.parallel import limit_blas_threads, map_parallel
from knngui.parameters import PARAMETERS, is_integer
from knngui.progress import ProgressCallback, create_subprogress, ignore_progress, split_progress


def tune(
    subject: Table | Model,
    fixed: Mapping[str, Any] | None = None,
    *,
    objective: str = "accuracy",
    test: Table | AlignedTable | None = None,
    max_k: int | None = None,
    seed: int = 0,
    progress: ProgressCallback = ignore_progress,
) -> TuningResult:
    """Find the best settings for a table, and estimate their accuracy on new rows.

    Duplicate rows are held out together, and rows whose label is a prediction are ignored.

    Parameters
    ----------
    subject : Table or Model
        The result is compared with the default settings or, for a fitted model, with its settings.
    fixed : mapping, optional
        Fields of `Settings` that must not change, such as ``{"k": 5}``.
    objective : {"accuracy", "balanced-accuracy"}
        What to maximise. Balanced accuracy, the mean recall of the classes, sets class weights.
    test : Table, optional
        Take the estimate from the labelled rows of this table, not from nested cross-validation.
        Its duplicates of training rows are ignored.
    max_k : int, optional
        The largest k to try.
    seed : int
        Seeds the folds and the samples.
    progress : callable, optional
        Receives the completed fraction, possibly on a worker thread.

    Returns
    -------
    TuningResult
    """
    search, previous_model = _prepare_search(subject, fixed, objective, max_k, seed)
    dataset = previous_model.dataset
    shared_mask = None
    if test is not None:
        test_progress = create_subprogress(progress, 0, 0.02)
        shared_mask = evaluate(previous_model, test=test, progress=test_progress).shared_mask
    if shared_mask is not None and shared_mask.all():
        test = None
    holdout = nested_cv.select_holdout(dataset, seed)
    folds = [] if test is not None or len(holdout) else nested_cv.create_folds(dataset, seed)
    steps = split_progress(create_subprogress(progress, 0.02, 0.8), len(folds) + 1)
    with limit_blas_threads():
        best_settings, *fold_settings = map_parallel(
            lambda job: nested_cv.search_without_samples(search, dataset, *job),
            zip([holdout, *folds], steps, strict=True),
        )
    model = previous_model.copy_with_settings(best_settings)

    estimate_progress = create_subprogress(progress, 0.8, 0.88)
    estimate = None
    if test is not None or folds or len(holdout):
        if test is not None:
            scores = evaluate(model, test=test, progress=estimate_progress).unshared_scores_by_class
        else:
            scores = nested_cv.score_folds(
                model, folds or [holdout], fold_settings or [best_settings], estimate_progress
            )
        method = "test" if test is not None else "nested-cv" if folds else "holdout"
        fingerprint = compute_fingerprint(dataset)
        estimate = TuningEstimate(scores, model.settings, objective, method, fingerprint)

    summary = summarize_accuracy(
        model, estimate, seed=seed, progress=create_subprogress(progress, 0.88, 0.97)
    )
    previous = evaluate(
        previous_model,
        max_rows=summary.evaluation.total,
        seed=seed,
        progress=create_subprogress(progress, 0.97, 1),
    )
    return TuningResult(
        model=model,
        objective=objective,
        estimate=estimate,
        summary=summary,
        previous_settings=previous.settings,
        previous_scores=previous.scores_by_class,
        search_row_count=min(compute_max_training_count(dataset), len(dataset.y) - len(holdout)),
        shared_test_row_count=0 if shared_mask is None else int(shared_mask.sum()),
        max_k=search.max_k,
        seed=seed,
    )


def find_settings(
    table: Table,
    fixed: Mapping[str, Any] | None = None,
    *,
    objective: str = "accuracy",
    seed: int = 0,
    progress: ProgressCallback = ignore_progress,
) -> Settings:
    """Return the settings that `tune` finds with the same arguments, without scoring them."""
    search, model = _prepare_search(table, fixed, objective, None, seed)
    holdout = nested_cv.select_holdout(model.dataset, seed)
    with limit_blas_threads():
        return nested_cv.search_without_samples(search, model.dataset, holdout, progress)


def _prepare_search(
    subject: Table | Model,
    fixed: Mapping[str, Any] | None,
    objective: str,
    max_k: int | None,
    seed: int,
) -> tuple[HyperparameterSearch, Model]:
    """Validate the arguments. Return the search, and the model to compare its result with."""
    fixed = _validate_fixed_settings(fixed or {})
    if objective not in OBJECTIVES:
        raise InputError(f"objective must be one of {', '.join(OBJECTIVES)}, not {objective!r}.")
    if max_k is not None and not (is_integer(max_k) and max_k >= 1):
        raise InputError(f"max_k must be an integer of at least 1, not {max_k!r}.")
    if isinstance(subject, Table):
        dataset = Dataset.from_table(subject, exclude_pseudo_labels=True)
        subject = Model.fit(dataset, Settings(**fixed))
    model = subject.refit_for_scoring()
    check_enough_rows(model)
    if fixed.get("k", 1) >= model.training_row_count:
        raise InputError(
            f"With leave-one-out the largest k is {model.training_row_count - 1}, not {fixed['k']}."
        )
    max_k = max_k or compute_default_max_k(model.training_row_count, objective)
    return HyperparameterSearch(fixed, objective, min(max_k, model.max_held_out_k), seed), model


def _validate_fixed_settings(fixed: Mapping[str, Any]) -> dict[str, Any]:
    """Return canonical values. A setting such as `p` also fixes the one that it depends on."""
    if unknown_names := fixed.keys() - PARAMETERS.keys():
        raise InputError(f"There is no setting called {min(unknown_names)}.")
    values = {name: PARAMETERS[name].validate_value(value) for name, value in fixed.items()}
    if values.get("k") is None:
        values.pop("k", None)
    required = dict(filter(None, (PARAMETERS[name].requires for name in values)))
    return required | values
