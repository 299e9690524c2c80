"""The training distribution as the model file holds it: summaries, and no sample's values."""

from collections.abc import Sequence

import numpy as np

from fsbench.core.matrices import Matrix, dense, entries, with_entries
from fsbench.data.checks.column_profile import sample_of
from fsbench.data.checks.value_kinds import LARGEST_CODE
from fsbench.data.cohorts.shifts import range_of_means
from fsbench.data.schema import Schema
from fsbench.model.file import BlockReference
from fsbench.model.out_of_distribution.statistics import summarise
from fsbench.model.privacy import rounded_up, singles_out
from fsbench.numerics.scaling import Scaler
from fsbench.pipeline.preprocessing import BlockSteps

MOST_CONTROLS, FEWEST_CONTROLS = 100, 10
MOST_ROWS = 2000  # that are described
EXTREME_PROPORTION, FEWEST_EXTREME = 0.1, 5


def block_reference(
    X: Matrix,
    steps: BlockSteps,
    panel: np.ndarray,
    span: range,
    schema: Schema,
    profile: np.ndarray | None = None,
) -> BlockReference:
    """Return the distribution of a block of the training rows.

    `panel` counts from the block's start, and `profile` says how much each column matters to a
    step that needs whole rows.
    """
    X = _some_rows(X)
    controls = _control_features(X, steps, panel, span, schema)
    panel_summary, control_summary = (
        summarise(span.start + own, dense(X[:, own]), dense(steps.apply(X, own)).astype(float))
        if len(own)
        else None
        for own in (panel, controls)
    )
    assert panel_summary
    values = sample_of(X)
    values = values[~np.isnan(values)]
    has_zeros = values.min(initial=1) == 0
    is_counts = (values == values.round()).all() and values.max(initial=0) > LARGEST_CODE
    described = BlockReference(
        panel=panel_summary,
        controls=control_summary,
        control_names=[schema.names[span.start + column] for column in controls],
        absent_is_zero=bool(has_zeros and (is_counts or profile is not None)),
    )
    if profile is None:
        states = [step.on_columns(controls).state() for step in steps.steps]
        return described.model_copy(update={"control_steps": states})
    more = {
        "abundance": _abundance(X),
        "most_missing": rounded_up(missing_proportion(X, profile).max()),
    }
    return described.model_copy(update=more)


def usual_means(panel: np.ndarray, scaler: Scaler, weights: np.ndarray) -> np.ndarray:
    """Return the range of each feature's mean in the rows that score lowest and highest, which
    stand for a batch with one outcome."""
    size = panel.shape[1]
    filled = np.where(np.isnan(panel), scaler.mean[:size], panel)
    eta = (filled - scaler.mean[:size]) / scaler.deviation[:size] @ weights[:size]
    count = max(round(EXTREME_PROPORTION * len(panel)), FEWEST_EXTREME)
    orders = np.argsort(eta, axis=0).T
    return range_of_means(filled, [*orders[:, :count], *orders[:, -count:]])


def missing_proportion(X: Matrix, weights: Sequence[float] | np.ndarray) -> np.ndarray:
    """Return, for each row, the total weight of the columns in which its value is missing."""
    return with_entries(X, np.isnan(entries(X))) @ np.asarray(weights, float)


def _some_rows(X: Matrix) -> Matrix:
    if X.shape[0] <= MOST_ROWS:
        return X
    return X[np.sort(np.random.default_rng(0).choice(X.shape[0], MOST_ROWS, replace=False))]


def _control_features(
    X: Matrix, steps: BlockSteps, panel: np.ndarray, span: range, schema: Schema
) -> np.ndarray:
    """Return evenly spaced columns among those that most often have a value other than zero."""
    seen = with_entries(X, np.abs(entries(X)) > 0).sum(axis=0)
    is_fit = seen > 1
    is_fit[panel] = False
    for column in np.flatnonzero(is_fit).tolist():
        at = span.start + column
        is_fit[column] = at not in schema.namesakes and "=" not in schema.names[at]
    if not len(fit := np.flatnonzero(is_fit)):
        return fit
    fit = fit[seen[fit] >= np.sort(seen[fit])[-MOST_CONTROLS:][0]]
    fit = fit[np.unique(np.linspace(0, len(fit) - 1, MOST_CONTROLS).round().astype(int))]
    fit = fit[~Scaler.fit(steps.apply(X, fit)).is_constant & ~singles_out(X[:, fit])]
    return fit if len(fit) >= FEWEST_CONTROLS else fit[:0]


def _abundance(X: Matrix) -> list[float]:
    sizes = with_entries(X, np.abs(np.nan_to_num(entries(X))))
    totals = sizes.sum(axis=1, dtype=np.float64)
    proportions = (1 / np.where(totals > 0, totals, 1)) @ sizes
    return [float(f"{proportion:.3g}") for proportion in proportions / proportions.sum()]
