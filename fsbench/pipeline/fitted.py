"""The fitted pipeline: all that turns a sample's values into its scores.

Every fold, every tuning trial and the model that `discover` hands on are built by `fit_pipelines`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from fsbench.core.grouping import map_alike
from fsbench.core.matrices import Matrix, dense, stacked
from fsbench.data.dataset import Dataset
from fsbench.data.schema import Schema
from fsbench.numerics.scaling import Scaler
from fsbench.outcomes.base import Calibration
from fsbench.outcomes.baseline import Baseline
from fsbench.outcomes.target import Target
from fsbench.pipeline.predictors.base import Guess, Model, Predictor, TrainingSet
from fsbench.pipeline.preprocessing import FittedSteps
from fsbench.pipeline.rows import Rows


@dataclass(frozen=True, eq=False)
class Pipeline:
    target: Target  # its meaning; the values are left behind
    steps: FittedSteps
    panel: np.ndarray  # sorted columns
    scaler: Scaler  # of the preprocessed panel, and then the covariates
    model: Model
    calibration: Calibration | None = None
    threshold: float | None = None  # on the probability of the positive class
    schema: Schema | None = None  # a fold has none, since its test rows are of the same table
    prevalence: float | None = None  # that of the positive class, which its probabilities assume
    wanted: tuple[Any, float] | None = None  # the sensitivity or specificity that set the threshold
    baseline: Baseline | None = None  # for survival

    def scores(self, X: Matrix, covariates: np.ndarray | None = None) -> np.ndarray:
        """Return (starts, rows, outputs), for rows with the columns of the training table."""
        return self.panel_scores(self.steps.apply(X, self.panel), covariates)

    def panel_scores(self, X: Matrix, covariates: np.ndarray | None = None) -> np.ndarray:
        """Return the same for rows that are preprocessed already, and hold only the panel."""
        inputs = self.scaler.transform(_inputs(X, covariates), self.model.precision)
        scores = self.model.scores(inputs)
        if self.calibration is None:
            return scores
        return np.array([self.target.outcome.calibrated(s, self.calibration) for s in scores])

    def decisions(self, scores: np.ndarray) -> np.ndarray:
        """Return positions among the classes, or else values or risks."""
        return self.target.outcome.decisions(self.target, scores, self.threshold)

    def calibrated(self, calibration: Calibration) -> Self:
        """Return it with this calibration, and a threshold at which its decisions stay the same."""
        threshold, positive = self.threshold, self.target.positive
        if calibration.proportions is not None and positive is not None:
            threshold = float(calibration.proportions[positive])
        return replace(self, calibration=calibration, threshold=threshold)


class PreparedPanel(NamedTuple):
    """What one pipeline is fitted on."""

    steps: FittedSteps
    panel: np.ndarray
    train: Rows  # after the steps, with the panel's columns only
    seed: int


def fit_pipelines(
    predictor: Predictor, panels: Sequence[PreparedPanel], device: str = "cpu"
) -> list[Pipeline]:
    """Fit a scaler and a model on each panel. Networks of like shape train as one stack."""
    scalers, sets = [], []
    for _, _, train, seed in panels:
        inputs = _inputs(train.X, train.covariates)
        scalers.append(predictor.scaler.fit(inputs))
        covariates = inputs.shape[1] - train.X.shape[1]
        sets.append(TrainingSet(scalers[-1].transform(inputs), train.target, seed, covariates))

    def fit(alike: list[TrainingSet]) -> Sequence[Model]:
        if not alike[0].X.shape[1]:
            return [Guess.of(each.target) for each in alike]
        return predictor.fit_all(alike, device)

    models = map_alike(fit, sets, key=lambda each: each.X.shape[1] > 0)
    return [
        Pipeline(
            each.train.target[:0],
            each.steps,
            each.panel,
            scaler,
            model,
            threshold=None if each.train.target.positive is None else 0.5,
        )
        for each, scaler, model in zip(panels, scalers, models, strict=True)
    ]


def fit_pipeline(
    data: Dataset, steps: FittedSteps, panel: np.ndarray, predictor: Predictor, seed: int = 0
) -> Pipeline:
    """Fit one on all rows of a data set. It gets the schema, so that it can take new samples."""
    columns = np.sort(panel)
    train = replace(Rows.of(data), X=dense(steps.apply(data.values, columns)))
    (pipeline,) = fit_pipelines(predictor, [PreparedPanel(steps, columns, train, seed)])
    return replace(pipeline, schema=Schema.of(data))


def _inputs(X: Matrix, covariates: np.ndarray | None) -> Matrix:
    return X if covariates is None else stacked([X, covariates], axis=1)
