"""The same model for another horizon, another prevalence, or another site's outcomes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fsbench.core.errors import InputError
from fsbench.model.file import ModelFile, StoredBaseline
from fsbench.model.saving import baseline_of, stored_baseline
from fsbench.outcomes.baseline import Baseline
from fsbench.outcomes.regression import regress
from fsbench.outcomes.target import Target

SMALLEST_SLOPE = 1e-6
NEAREST_TO_CERTAIN = 1e-12  # a threshold lies strictly between 0 and 1
# The slope is drawn to 1 as by a normal prior of this standard deviation. It matters only where the
# samples say little, and keeps the slope finite where they are separated.
SLOPE_DEVIATION = 1.0


def require_baseline(file: ModelFile) -> StoredBaseline:
    """Return the model's baseline. Raises InputError if it has none."""
    if file.outcome.kind != "survival":
        raise InputError("Only a survival model has risks by a horizon, and this one is not.")
    if not file.baseline:
        raise InputError(
            "This model was made by an earlier release, and has no baseline to give risks; run "
            "`fsbench discover` again, or `fsbench recalibrate` on labelled samples."
        )
    return file.baseline


def at_horizon(file: ModelFile, horizon: float) -> ModelFile:
    """Return the model with its risks stated by another time. Its risk groups stay the same."""
    baseline = baseline_of(require_baseline(file)).at(horizon)
    return file.model_copy(update={"baseline": stored_baseline(baseline)})


def at_prevalence(file: ModelFile, prevalence: float) -> ModelFile:
    """Return the model for a population with this prevalence of the positive class, by Bayes' rule.

    The threshold moves with the probabilities, so its sensitivity and specificity stay the same.
    """
    outcome = file.outcome
    if outcome.threshold is None:
        raise InputError("--prevalence is for a model of two classes; leave it out.")
    if not 0 < prevalence < 1:
        raise InputError(
            f"The prevalence is {prevalence:g}; give a proportion between 0 and 1, as 0.02 for 2%."
        )
    if outcome.prevalence is None:
        raise InputError(
            "This model was made by an earlier release, and does not say how common its classes "
            "were; run `fsbench discover` again."
        )
    shift = _log_odds(prevalence) - _log_odds(outcome.prevalence)
    threshold = 1 / (1 + np.exp(-_log_odds(outcome.threshold) - shift))
    return with_threshold(rescaled(file, 1.0, [shift]), threshold, prevalence)


def with_threshold(file: ModelFile, threshold: float, prevalence: float) -> ModelFile:
    threshold = float(np.clip(threshold, NEAREST_TO_CERTAIN, 1 - NEAREST_TO_CERTAIN))
    outcome = file.outcome.model_copy(update={"threshold": threshold, "prevalence": prevalence})
    return file.model_copy(update={"outcome": outcome})


def rescaled(file: ModelFile, slope: float, offsets: Sequence[float]) -> ModelFile:
    """Return the model whose formula gives slope × this one's scores + offsets."""
    inputs = {
        name: [
            each.model_copy(update={"weights": [slope * weight for weight in each.weights]})
            for each in getattr(file, name)
        ]
        for name in ("features", "covariates")
    }
    intercept = (slope * np.array(file.intercept) + offsets).tolist()
    return file.model_copy(update=inputs | {"intercept": intercept})


def level_and_slope(target: Target, scores: np.ndarray) -> tuple[float, list[float]]:
    """Return the slope and the offsets, for `rescaled`, with which these scores fit best."""
    outcome = target.outcome
    y, mean, unit = outcome.standardised(target.values)
    eta = outcome.linear_predictor(scores)
    middle = eta.mean(axis=0)
    centred = (eta - middle) / unit
    if not outcome.has_common_scale and (plain := outcome.likelihood(target)):  # it has no level
        fit = regress(*plain, centred, offset=centred[:, 0], penalties=SLOPE_DEVIATION**-2)
        slope = max(1 + float(np.nan_to_num(fit.weights[0])), SMALLEST_SLOPE)
        return slope, (-slope * middle).tolist()

    from scipy.optimize import minimize

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        losses, slopes = outcome.loss(y, point[0] * centred + point[1:])
        pull = (point[0] - 1) / SLOPE_DEVIATION**2
        gradient = np.r_[np.vdot(slopes, centred) + pull, slopes.sum(axis=0)]
        return losses.sum() + pull * (point[0] - 1) / 2, gradient

    bounds = [(SMALLEST_SLOPE, None), *[(None, None)] * len(middle)]
    start, options = np.r_[1.0, np.zeros(len(middle))], {"ftol": 1e-13, "gtol": 1e-7}
    slope, *levels = minimize(objective, start, jac=True, bounds=bounds, options=options).x
    offsets = np.array(levels) * unit + mean - slope * middle
    return float(slope), (offsets @ outcome.to_formula(target)).tolist()


def with_baseline(
    file: ModelFile,
    y: np.ndarray,
    scores: np.ndarray,
    horizon: float,
    cut_points: np.ndarray | None,
) -> ModelFile:
    """Return the model with these samples' baseline, and their thirds unless it has cut-points."""
    baseline = Baseline.fit(y, scores, horizon)
    if cut_points is not None:
        baseline = replace(baseline, cut_points=cut_points)
    return file.model_copy(update={"baseline": stored_baseline(baseline)})


def _log_odds(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))
