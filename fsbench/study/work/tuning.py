"""Tuning hyperparameters on the validation rows, or on five folds of the training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.seeds import derive_seed
from fsbench.outcomes.registry import METRIC_NAMED
from fsbench.pipeline.fitted import PreparedPanel, fit_pipelines
from fsbench.pipeline.predictors.ann import ANN
from fsbench.pipeline.predictors.base import Predictor
from fsbench.pipeline.preprocessing import Preprocessing
from fsbench.pipeline.rows import TrainAndHeld
from fsbench.protocols.splitting import folds
from fsbench.study.plan.jobs import EvaluationJob, SelectionJob
from fsbench.study.spec.study import DEFAULT_TOP
from fsbench.study.work.selector_fits import Attempt, fit_all

FOLDS = 5


def tune_selector(seen: TrainAndHeld, job: SelectionJob, device: str) -> dict[str, Any]:
    """Return the candidates, which are the defaults and a sample of the grid, with the judging
    predictor's score for each, and the best."""
    from sklearn.model_selection import ParameterGrid, ParameterSampler  # it loads slowly

    assert job.tuning
    k, seed = job.inputs.k, job.inputs.seed
    grid = {name: list(values) for name, values in job.tuning.grid.items()}
    draws = min(job.tuning.budget - 1, len(ParameterGrid(grid)))
    tried: list[dict[str, Any]] = [{}]
    tried += [*ParameterSampler(grid, draws, random_state=derive_seed(seed, "candidates"))]
    sizes = [k] if k and job.method.ranking == "per_k" else DEFAULT_TOP
    # The ANN's own hyperparameters are tuned afterwards, so it judges at its defaults.
    judge = ANN(starts=1) if job.tuning.judge.name == "ann" else job.tuning.judge.predictor
    judge = judge.settled(len(seen.train.y), on_all_features=False)
    inner = _inner_splits(seen, seed)
    trials = [(candidate, rows) for candidate in tried for rows in inner]
    # The held-out rows judge the candidates, so no candidate gets them for its own validation.
    attempts = [Attempt({**job.params, **c}, rows.train, None, seed) for c, rows in trials]
    fits = fit_all(job.method, k, attempts, device, job.preprocessing.blocks)
    panels = [
        (np.sort(fit.ranking.order(fit.problem)[0][:size]), rows)
        for fit, (_, rows) in zip(fits, trials, strict=True)
        for size in sizes
    ]
    merits = _merits(judge, panels, job.tuning.metric, seed, device)
    choice = _choice(tried, merits.reshape(len(tried), -1).mean(axis=1))
    return choice | {"judge": job.tuning.judge.name, "grid": grid}


def tune_predictor(seen: TrainAndHeld, job: EvaluationJob, device: str) -> dict[str, Any]:
    ann: Any = job.predictor
    tried = [{"hidden": width} for width in dict.fromkeys((ann.hidden, *ann.grid["hidden"]))]
    panels = [(None, rows) for rows in _inner_splits(seen, job.inputs.seed)]
    anns = [replace(ann, starts=1, **candidate) for candidate in tried]
    scores = [
        _merits(each, panels, job.inputs.tuned_by, job.inputs.seed, device).mean() for each in anns
    ]
    return _choice(tried, np.array(scores))


def _choice(tried: Sequence[Mapping[str, Any]], scores: np.ndarray) -> dict[str, Any]:
    """A tie goes to the first candidate, the untuned one."""
    best = int(scores.round(12).argmax())
    return {"candidates": tried, "accuracies": scores.tolist(), "chosen": tried[best]}


def _inner_splits(seen: TrainAndHeld, seed: int) -> list[TrainAndHeld]:
    if len(seen.held.y):
        return [seen]
    train, strata = seen.train, seen.train.target.strata(seen.train.groups)
    # A fold can take a whole class with it only where groups mix their labels.
    usable = [
        TrainAndHeld(train.take(kept), train.take(held))
        for kept, held in folds(train.target, train.groups, FOLDS, seed)
        if len(np.unique(strata[kept])) == len(np.unique(strata))
    ]
    if not usable:
        raise InputError("There are too few training rows, or groups, to tune on; drop --tune.")
    return usable


def _merits(
    predictor: Predictor,
    panels: Sequence[tuple[Any, TrainAndHeld]],
    named: str | None,
    seed: int,
    device: str,
) -> np.ndarray:
    """Return each panel's score on its held-out rows, signed so that larger is better.

    Rows that leave the metric undefined count alike for every candidate.
    """
    outcome = panels[0][1].train.target.outcome
    metric = METRIC_NAMED[named] if named else outcome.metrics[0]
    fitted, held = [], []
    for columns, rows in panels:
        columns = np.arange(rows.train.X.shape[1]) if columns is None else columns
        train, other = (each.take(np.arange(len(each.y)), columns) for each in rows)
        # The rows are prepared already, so these pipelines have no steps of their own.
        fitted.append(PreparedPanel(Preprocessing().fit(rows.train), columns, train, seed))
        held.append(other)
    found = [
        outcome.score(metric.name, rows.y, pipeline.panel_scores(rows.X, rows.covariates)[0])
        for pipeline, rows in zip(fit_pipelines(predictor, fitted, device), held, strict=True)
    ]
    return metric.sign * np.nan_to_num(found)
