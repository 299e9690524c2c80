"""Calibration: measuring it, and shrinking a model by its out-of-fold scores."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from fsbench.analysis.correction import Interval
from fsbench.analysis.statistics import ALPHA
from fsbench.analysis.time_to_event import observed_risk
from fsbench.data.cohorts.batches import sites_of
from fsbench.data.dataset import Dataset
from fsbench.model.saved import SavedModel
from fsbench.outcomes.base import HeldOut
from fsbench.outcomes.metrics import Metric
from fsbench.outcomes.regression import Regression, regress
from fsbench.store.records import Evaluation

SLOPE = Metric("calibration_slope", "calibration slope", low=-np.inf, high=np.inf)
INTERCEPT = Metric("calibration_intercept", "calibration intercept", low=-np.inf, high=np.inf)
RATIO = Metric("observed_to_expected", "observed / predicted risk", high=np.inf)
IDEALS = {SLOPE: 1.0, INTERCEPT: 0.0, RATIO: 1.0}


class Measured(NamedTuple):
    metric: Metric
    interval: Interval


def intervals(fit: Regression, inflation: float = 1.0) -> list[Interval]:
    """Return each weight with Wald's interval, for a variance `inflation` times the fit's."""
    halves = special.ndtri(1 - ALPHA / 2) * fit.errors * inflation**0.5
    return [
        Interval(weight, weight - half, weight + half)
        for weight, half in zip(fit.weights.tolist(), halves.tolist(), strict=True)
    ]


def widened(interval: Interval, inflation: float) -> Interval:
    """Return the interval of a proportion, for a variance that is `inflation` times as large."""
    value, low, high = interval.value, interval.low, interval.high
    if 0 < low <= high < 1:
        middle, *ends = special.logit([value, low, high])
        low, high = special.expit(middle + inflation**0.5 * (np.array(ends) - middle))
    else:
        low, high = (value + inflation**0.5 * (np.array([low, high]) - value)).clip(0, 1)
    return Interval(value, float(low), float(high))


def calibration_of(
    model: SavedModel,
    data: Dataset,
    scores: np.ndarray,
    rows: np.ndarray | None = None,
    inflation: float = 1.0,
) -> Iterator[Measured]:
    """Yield the calibration's slope and level; more than two classes have neither.

    The slope is that of the outcome on the formula's score, and the intercept is what is left with
    the slope held at 1. `rows` are the scores' own, where a sample has several.
    """
    target, groups = data.target, data.groups
    if rows is not None:
        target, groups = target[rows], rows if groups is None else groups[rows]
    if not (plain := data.outcome.likelihood(target)):
        return
    linear = data.outcome.linear_predictor(scores) @ data.outcome.to_formula(target)
    yield Measured(SLOPE, *intervals(regress(*plain, linear, groups=groups), inflation))
    if baseline := model.pipeline.baseline:
        observed = observed_risk(
            data.y if rows is None else data.y[np.unique(rows)], baseline.horizon
        )
        observed = widened(observed, data.shape[0] / data.units)
        if expected := float(baseline.risks(linear).mean()):
            yield Measured(RATIO, Interval(*(v / expected for v in vars(observed).values())))
    elif data.outcome.has_common_scale:
        level = regress(*plain, linear[:, :0], offset=linear[:, 0], groups=groups)
        yield Measured(INTERCEPT, *intervals(level))


def held_out(data: Dataset, evaluations: Sequence[Evaluation]) -> HeldOut:
    """Return one model's scores in all folds. A fold's model was fitted on all other rows."""
    rows, sites = np.concatenate([each.rows for each in evaluations]), sites_of(data)
    scores = [_scores(each) - _centre(data, each) for each in evaluations]
    return HeldOut(rows, np.concatenate(scores), None if sites is None else sites[rows])


def shrunk_apart(data: Dataset, evaluations: Sequence[Evaluation]) -> list[Evaluation]:
    """Return the evaluations with each fold's scores shrunk as the final model's are.

    A fold's slope is fitted to the other rows alone, so that its own outcomes stay unseen.
    """
    every, outcome, shrunk = held_out(data, evaluations), data.outcome, []
    for each in evaluations:
        is_other = ~np.isin(every.rows, each.rows)
        others = HeldOut(*(None if part is None else part[is_other] for part in every))  # type: ignore[arg-type]
        calibration = outcome.calibration(data.y, others, is_balanced=False)
        calibration = replace(calibration, centre=_centre(data, each))
        shrunk.append(replace(each, scores=outcome.calibrated(_scores(each), calibration)[None]))
    return shrunk


def _scores(evaluation: Evaluation) -> np.ndarray:
    assert evaluation.scores is not None
    return evaluation.scores[0].astype(float)


def _centre(data: Dataset, evaluation: Evaluation) -> float:
    return data.outcome.centre(np.delete(data.y, evaluation.rows))
