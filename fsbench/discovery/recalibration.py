"""Refitting a model's level and slope on another site's samples, and what that is worth there."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fsbench import __version__
from fsbench.analysis.decisions import MEASURES, Wanted
from fsbench.analysis.resampling import finite_mean
from fsbench.analysis.time_to_event import brier_by
from fsbench.core.errors import InputError, silenced, warn
from fsbench.core.seeds import derive_seed
from fsbench.core.wording import counted
from fsbench.data.dataset import Dataset
from fsbench.discovery.calibration import IDEALS, calibration_of
from fsbench.discovery.threshold import shortfall, threshold_for
from fsbench.discovery.validation import Validation
from fsbench.model.file import Recalibration
from fsbench.model.saved import SavedModel
from fsbench.model.transfer import adjusting
from fsbench.model.transfer.aligning import aligned
from fsbench.outcomes.metrics import Metric
from fsbench.outcomes.registry import METRIC_NAMED
from fsbench.protocols.splitting import folds
from fsbench.report.phrases import metric_heading, score

FOLDS, ROUNDS = 5, 5
FEWEST_UNITS, FEWEST_OF_A_KIND = 15, 5
BRIER = METRIC_NAMED["brier"]
RATES = [Metric(name, name, is_percent=True) for name in MEASURES]


class Change(NamedTuple):
    """One measure on the new samples: of the model as it was, and refitted without each sample."""

    metric: Metric
    before: float
    after: float

    def row(self) -> dict[str, Any]:
        values = {
            "before": self.before,
            "after": self.after,
            "ideal": IDEALS.get(self.metric, np.nan),
        }
        finite = {name: float(v) if np.isfinite(v) else None for name, v in values.items()}
        return {"measure": self.metric.name} | finite

    def shown(self) -> dict[str, str]:
        """Return the row as a table shows it."""
        metric = self.metric
        return {
            "measure": metric_heading(metric),
            "before": score(self.before, metric),
            "after": score(self.after, metric),
            "ideal": f"{IDEALS[metric]:g}" if metric in IDEALS else "",
        }


class Refitted(NamedTuple):
    model: SavedModel
    slope: float
    offsets: list[float]

    def scores(self, former: np.ndarray) -> np.ndarray:
        """Return the scores that it gives the samples to which the former model gave these."""
        target, outcome = self.model.target, self.model.target.outcome
        offsets = np.array(self.offsets) @ outcome.from_formula(target)
        return outcome.link(self.slope * outcome.linear_predictor(former) + offsets)


def recalibrate(
    model: SavedModel,
    data: Dataset,
    *,
    align: bool = False,
    anyway: bool = False,
    horizon: float | None = None,
    seed: int = 0,
) -> tuple[SavedModel, list[Change]]:
    """Return the new model, and how it compares with the given one on these labelled samples."""
    data = replace(data, target=data.target.like(model.target, data.name, "the model"))
    if model.was_fitted_on(data):
        raise InputError(
            "The model was fitted on these very samples, on which it looks surer than it is; "
            "recalibrate it on new ones only."
        )
    start = model
    if align:  # unlike in predict, this assumes nothing: the labels then set the level and slope
        with silenced():
            start = SavedModel(aligned(model.file, data))
    validation = _usable(start, data, anyway=anyway)
    fingerprint, data, scores = data.fingerprint, validation.data, validation.scores
    _require_enough(data)
    _require_ranking(validation)
    horizon = _horizon(model, data, horizon)
    if horizon is not None and model.file.baseline and horizon <= model.file.baseline.follow_up:
        model = SavedModel(adjusting.at_horizon(model.file, horizon))
    elif horizon is not None:  # it knows no risk by that time
        model = SavedModel(model.file.model_copy(update={"baseline": None}))
    wanted = model.file.outcome.wanted
    if wanted and (message := shortfall(data, Wanted(*wanted))):
        warn(message)

    final = _refitted(start, data, scores, horizon)
    before = _measures(model, data, _as_it_was(model, data), None)
    rounds = [
        _cross_validated(start, final, data, scores, derive_seed(seed, at)) for at in range(ROUNDS)
    ]
    changes = [
        Change(
            metric,
            before.get(metric, np.nan),
            float(finite_mean(np.array([r[metric] for r in rounds]))),
        )
        for metric in rounds[0]
    ]
    _warn_unless_better(changes)
    record = Recalibration(
        fsbench=__version__,
        samples=data.shape[0],
        fingerprint=fingerprint,
        aligned=align,
        slope=final.slope,
        offsets=final.offsets,
        measures=[each.row() for each in changes],
    )
    history = [*model.file.recalibrations, record]
    return SavedModel(final.model.file.model_copy(update={"recalibrations": history})), changes


def _as_it_was(model: SavedModel, data: Dataset) -> np.ndarray:
    with silenced():
        return model.scores(data)


def _usable(model: SavedModel, data: Dataset, *, anyway: bool) -> Validation:
    """Return the model's results on these samples, or refuse where it withholds most of them."""
    validation = Validation.of(model, data, anyway=anyway)
    screened = validation.screened
    if 2 * validation.withheld > data.shape[0]:
        raise InputError(
            f"{screened.unfit_samples()}. If this site's assay has another scale, add --align."
        )
    if validation.withheld:
        warn(f"{screened.unfit_samples()}. They are left out; --anyway uses them.")
    elif screened.is_unfit.any():
        warn(f"{screened.unfit_samples()}; --anyway uses them all the same.")
    return validation


def _require_enough(data: Dataset) -> None:
    if data.units < FEWEST_UNITS:
        units = counted(data.units, "labelled sample" if data.groups is None else "group")
        raise InputError(
            f"Recalibrating needs at least {FEWEST_UNITS}, but there are only {units}."
        )
    for kind, count in data.outcome.kinds(data.target).items():
        if count < FEWEST_OF_A_KIND:
            raise InputError(
                f"Recalibrating needs at least {FEWEST_OF_A_KIND} {kind}, but {data.name} has "
                f"{count}."
            )


def _require_ranking(validation: Validation) -> None:
    """Refuse a model that does not put the samples in order, which no level or slope can mend."""
    (metric, found), data = validation.ranking, validation.data
    chance = data.outcome.chance(metric.name, data.y)
    scores = f"its {metric.title} is {found.value:.2f}, and the chance level is {chance:g}"
    if not found.value > chance:
        raise InputError(
            f"The model does not rank these samples ({scores}), which recalibrating cannot mend; "
            "check how the outcome is coded, or run `fsbench discover` on them."
        )
    if not found.is_better_than(chance, metric):
        warn(f"The model does not rank these samples measurably better than chance: {scores}.")


def _horizon(model: SavedModel, data: Dataset, wanted: float | None) -> float | None:
    if wanted is None and model.file.baseline:
        wanted = model.file.baseline.horizon
    return data.outcome.horizon(data.target, wanted)


def _refitted(
    model: SavedModel, data: Dataset, scores: np.ndarray, horizon: float | None
) -> Refitted:
    slope, offsets = adjusting.level_and_slope(data.target, scores)
    refitted = Refitted(SavedModel(adjusting.rescaled(model.file, slope, offsets)), slope, offsets)
    file, scores = refitted.model.file, refitted.scores(scores)
    if horizon is not None:
        # The cut-points move with the scores, so each sample stays in its risk group.
        cuts = slope * np.array(file.baseline.cut_points) + offsets[0] if file.baseline else None
        horizon = min(horizon, data.y["time"].max())  # a fold may lack the longest time
        file = adjusting.with_baseline(file, data.y, scores[:, 0], horizon, cuts)
    if data.target.positive is not None:
        threshold = prevalence = float(np.mean(data.y == data.target.positive))
        if wanted := file.outcome.wanted:
            threshold = threshold_for(data, np.arange(len(scores)), scores, Wanted(*wanted))
        file = adjusting.with_threshold(file, threshold, prevalence)
    return refitted._replace(model=SavedModel(file))


def _cross_validated(
    model: SavedModel, final: Refitted, data: Dataset, scores: np.ndarray, seed: int
) -> dict[Metric, float]:
    """Return the measures of one round, in which each sample is judged by a refit without it."""
    baseline = final.model.pipeline.baseline
    after, calls = final.scores(scores), final.model.pipeline.decisions(scores)
    is_held, horizon = np.zeros(len(scores), bool), baseline.horizon if baseline else None
    for train, test in folds(data.target, data.groups, FOLDS, seed):
        own = _refitted(model, data.on_rows(train), scores[train], horizon)
        after[test], is_held[test] = own.scores(scores[test]), True
        calls[test] = own.model.pipeline.decisions(after[test])
        if baseline and (theirs := own.model.pipeline.baseline):
            # Measured against the final baseline, these scores then give the fold's own risks.
            after[test] += np.log((theirs.hazard + 1e-300) / (baseline.hazard + 1e-300))
    rows = np.flatnonzero(is_held)
    return _measures(final.model, data.on_rows(rows), after[rows], calls[rows])


def _measures(
    model: SavedModel, data: Dataset, scores: np.ndarray, calls: np.ndarray | None
) -> dict[Metric, float]:
    calls = model.pipeline.decisions(scores) if calls is None else calls
    found = {metric: each.value for metric, each in calibration_of(model, data, scores)}
    return dict(_errors(model, data, scores, calls)) | found


def _errors(
    model: SavedModel, data: Dataset, scores: np.ndarray, calls: np.ndarray
) -> Iterator[tuple[Metric, float]]:
    """Yield the metrics that a level or a slope can change. The first is a proper score."""
    outcome, positive = data.outcome, data.target.positive
    if baseline := model.pipeline.baseline:
        yield BRIER, brier_by(data.y, baseline.risks(scores[:, 0]), baseline.horizon)
    for metric in outcome.metrics:
        if metric.needs_probabilities or metric.name in outcome.moved_by_slope:
            yield metric, outcome.score(metric.name, data.y, scores)
    if positive is not None:
        for metric, code in zip(RATES, (positive, 1 - positive), strict=True):
            yield metric, float(np.mean(calls[data.y == code] == code))


def _warn_unless_better(changes: list[Change]) -> None:
    metric, before, after = changes[0]
    if metric.sign * (after - before) < 0:
        warn(
            f"Recalibrating did not help here: the {metric.title} goes from {before:.3g} to "
            f"{after:.3g}. The model that you gave is at least as good for these samples."
        )
