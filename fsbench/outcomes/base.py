"""What every kind of outcome offers, so that nothing else has to ask which kind it has.

A model's *scores* are (rows, outputs): one column for each class, or else one column of values or
of risks. Its *linear predictor*, `eta`, is the same before the link, such as the softmax.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from fsbench.core.errors import InputError
from fsbench.outcomes.metrics import Metric
from fsbench.outcomes.regression import Likelihood
from fsbench.outcomes.shuffling import swap_units
from fsbench.outcomes.strata import quantile_codes

if TYPE_CHECKING:
    from fsbench.outcomes.target import Target


SMALLEST_SLOPE = 0.02  # of a calibration; at 0, a model would no longer rank its samples


@dataclass(frozen=True)
class Wording:
    """How reports speak of a kind of outcome. `Target.phrase` fills in the fields in braces."""

    regression: str  # its linear model
    task: str  # what a panel does
    effect: str  # what a feature's effect is
    reading: str  # what the formula's result means
    planted: str  # the outcome that is planted in a table without one
    contrast: str = "the risk"  # what `Outcome.contrast` stands for
    if_balanced: str = ""  # what the log-odds of a model with class weights assume
    linear_predictor: str = "log-odds"  # what its linear predictors are called
    ratio: str = ""  # what the exponential of a weight is, where that has a name


@dataclass(frozen=True)
class Shrinkage:
    """How strongly models are regularised by default. The noisier an outcome, the more so."""

    factor: float  # the linear predictor's penalty is factor · Kᵖᵒʷᵉʳ for K features
    power: float
    elimination: float  # ridge elimination's penalty
    curvature: float = 0.1  # of the loss, roughly; it only conditions the solver
    columns_for_a_weight: int = 1  # with two classes, the columns ±w/2 stand for one weight w


@dataclass(frozen=True)
class Calibration:
    """A correction of a model's linear predictors. It changes no ranking and no decision."""

    slope: float = 1.0
    proportions: np.ndarray | None = None  # two classes' proportions, if they were weighted equally
    centre: float = 0.0  # the sum that the slope leaves as it is

    @property
    def offsets(self) -> np.ndarray | float:
        """Return what is added to the linear predictor, once the slope has been applied."""
        return (
            (1 - self.slope) * self.centre if self.proportions is None else np.log(self.proportions)
        )


class HeldOut(NamedTuple):
    """Out-of-fold scores. A row comes once in each round."""

    rows: np.ndarray
    scores: np.ndarray  # (rows, outputs), less what the fold's model gives an average sample
    sites: np.ndarray | None = None  # of these rows


class Effect(NamedTuple):
    """How one feature goes with the outcome, in the feature's own units."""

    size: float
    highest: int | None = None  # the class in which it is highest


class Outcome:
    """A kind of outcome. Its methods take the values `y`, or a target where names matter."""

    name: ClassVar[str]  # as users and stored files call it
    dtype: ClassVar[np.dtype]
    metrics: ClassVar[tuple[Metric, ...]]  # those that may decide; the first does by default
    words: ClassVar[Wording]
    shrinkage: ClassVar[Shrinkage]
    # Whether two models' scores are on one scale, so that several folds can be scored as one.
    has_common_scale: ClassVar[bool] = True
    # The metrics whose estimate must allow for the calibration's slope, since that changes them.
    moved_by_slope: ClassVar[tuple[str, ...]] = ()

    # Scoring predictions

    @property
    def panel_metric(self) -> Metric:
        """Return the metric by which `discover` judges a panel, unless it is told another."""
        return self.metrics[0]

    @property
    def ranking_metric(self) -> Metric:
        """Return the metric that asks only for the order of the rows, and so for no level."""
        return self.metrics[0]

    @property
    def front_metrics(self) -> Sequence[str]:
        """Return the names of the metrics that are listed for each network of a front."""
        return [metric.name for metric in self.metrics]

    def usual_metric(self, y: np.ndarray) -> str:
        """Return the name of the metric that decides a comparison by default."""
        return self.metrics[0].name

    def measure(self, y: np.ndarray, scores: np.ndarray) -> dict[str, float]:
        """Return every metric of these scores, by name."""
        return {metric.name: self.score(metric.name, y, scores) for metric in self.metrics}

    def score(self, metric: str, y: np.ndarray, scores: np.ndarray) -> float:
        """Return one metric, which is NaN where these rows leave it undefined."""
        return float(self.scores(metric, y, scores[None], np.ones((1, len(y))))[0, 0])

    def scores(
        self, metric: str, y: np.ndarray, scores: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Return the metric of each model in each bootstrap sample, (draws, models).

        Shapes: scores (models, rows, outputs); weights (draws, rows), how often each row counts.
        """
        with np.errstate(invalid="ignore", divide="ignore"):
            return getattr(self, f"_{metric}")(y, scores, weights)

    def chance_prediction(self, y: np.ndarray) -> np.ndarray:
        """Return the scores of a model that knows the outcome's distribution and no feature."""
        return np.zeros((len(y), 1))

    def chance(self, metric: str, y: np.ndarray) -> float:
        """Return the chance level."""
        return (
            round(self.score(metric, y, self.chance_prediction(y)), 12) + 0.0
            if len(y)
            else math.nan
        )

    def trials(self, metric: str, y: np.ndarray) -> float:
        """Return how many independent trials each row adds to a metric that is a proportion."""
        return 1.0

    def information(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return how much a score on these rows counts beside other rows', for each weighting."""
        return weights.sum(axis=1)

    def can_score(self, y: np.ndarray) -> bool:
        """Tell whether these rows alone can show that a model tells outcomes apart."""
        return len(y) > 1 and bool(np.ptp(self.residuals(y)) > 0)

    def less_site_means(self, values: np.ndarray, sites: np.ndarray) -> np.ndarray | None:
        """Return outcomes or predictions, with rows first, less the mean of each row's site.

        It is None for an outcome that has no mean, whose sites are then scored apart.
        """
        return None

    def as_counts(self, scores: Any, rows: int) -> Any:
        """Return values of the first metric in a unit in which equal differences stay equal."""
        return scores

    # Fitting models

    def residuals(self, y: np.ndarray) -> np.ndarray:
        """Return what a model without features leaves unexplained, (rows, outputs)."""
        raise NotImplementedError

    def loss(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's part of the negative log-likelihood, and the total's gradient."""
        raise NotImplementedError

    def mean_gradient(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """Return the mean loss's gradient in the layout and type of `eta`, (outputs, rows)."""
        return (self.loss(y, eta.T)[1].T / len(y)).astype(eta.dtype)

    def null_linear_predictor(self, y: np.ndarray) -> np.ndarray | float:
        """Return the best linear predictor without features, for a standardised outcome."""
        return 0.0

    def standardised(self, y: np.ndarray) -> tuple[np.ndarray, float, float]:
        """Return the outcome as a model is fitted to it, and the shift and unit that undo that."""
        return y, 0.0, 1.0

    def penalty(self, y: np.ndarray, X: np.ndarray, covariates: np.ndarray, least: float) -> float:
        """Return the ridge penalty for these features, which is the rule's or a stronger one."""
        return least

    def balancing_weights(self, y: np.ndarray) -> np.ndarray:
        """Return row weights, of mean 1, under which every class weighs the same."""
        return np.ones(len(y))

    def link(self, eta: np.ndarray) -> np.ndarray:
        """Return a linear model's scores, given its linear predictor."""
        return eta

    def library_model(self, classifier: Any, regressor: Any) -> Any:
        """Return whichever of a library's two kinds of model suits this outcome."""
        return regressor

    def library_target(self, y: np.ndarray) -> np.ndarray:
        """Return what such a model is fitted to."""
        return y

    def library_scores(self, model: Any, X: np.ndarray, outputs: int) -> np.ndarray:
        """Return the scores of a fitted model in scikit-learn's style."""
        return np.asarray(model.predict(X), dtype=np.float64)

    def boosting_task(self, y: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        """Return XGBoost's labels, and its settings for them."""
        return y, {}

    def boosting_scores(self, model: Any, X: np.ndarray, outputs: int) -> np.ndarray:
        """Return the scores of a fitted XGBoost model."""
        return self.library_scores(model, X, outputs)

    def kernel(self, y: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return how alike the outcomes of these rows are, (rows, rows)."""
        values = self.standardised(self.library_target(y))[0][rows]
        return np.exp(-0.5 * np.square(values[:, None] - values))

    def f_statistics(self, X: np.ndarray, y: np.ndarray) -> np.ndarray | None:
        """Return each dense column's F, where there is a more exact way than by the residuals."""
        return None

    # The model that is handed on

    def centre(self, y: np.ndarray) -> float:
        """Return the score towards which a model of these rows is shrunk."""
        return 0.0

    def calibration(self, y: np.ndarray, held_out: HeldOut, *, is_balanced: bool) -> Calibration:
        """Return what corrects a model of y, given its out-of-fold scores.

        A model whose features were chosen on its own rows is too sure of itself.
        """
        raise NotImplementedError

    def calibrated(self, scores: np.ndarray, calibration: Calibration) -> np.ndarray:
        """Return the scores after that correction."""
        return self.link(calibration.slope * self.linear_predictor(scores) + calibration.offsets)

    def linear_predictor(self, scores: np.ndarray) -> np.ndarray:
        """Return a linear predictor that the link turns into these scores."""
        return scores.astype(float)

    def likelihood(self, target: "Target") -> tuple[Likelihood, np.ndarray] | None:
        """Return the plain regression of a formula with one score, and the values that it fits."""
        return None

    def horizon(self, target: "Target", wanted: float | None) -> float | None:
        """Return the time by which risks are stated. Only survival has one."""
        if wanted is not None:
            raise InputError(
                "--horizon is for survival, given by --time and --event; leave it out."
            )
        return None

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        """Return the prediction that each row's scores stand for."""
        return scores[..., 0].astype(float)

    def decisions(
        self, target: "Target", scores: np.ndarray, threshold: float | None
    ) -> np.ndarray:
        """Return the predictions of a model that may have a threshold."""
        return self.predictions(scores)

    def to_formula(self, target: "Target") -> np.ndarray:
        """Return the matrix that turns a model's outputs into the scores of its formula."""
        return np.eye(target.n_outputs)

    def from_formula(self, target: "Target") -> np.ndarray:
        """Return a matrix that turns those scores into outputs with the same predictions."""
        return np.eye(target.n_outputs)

    def link_formula(self, scores: Sequence[str]) -> list[str]:
        """Return the formula's last lines, which apply the link to the scores of these names."""
        return []

    # Splitting, shuffling and planting

    def strata(self, y: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        """Return codes that a split keeps in proportion. Only classes differ within a group."""
        raise NotImplementedError

    def bins(self, y: np.ndarray) -> np.ndarray:
        """Return classes for a method that needs them: thirds of the residuals."""
        return quantile_codes(self.residuals(y)[:, 0], 3)

    def shuffled(
        self, y: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the outcome after swapping it among rows, or among whole groups."""
        return y[swap_units(groups, np.zeros(len(y), int), rng)]

    def noise(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw the noise in the latent variable behind a planted outcome."""
        return rng.normal(size=count)

    def from_hidden(
        self, hidden: np.ndarray, like: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Return an outcome that rises with `hidden`, with the classes or events of `like`."""
        return hidden

    def pattern(self, places: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """Return an outcome to plant in and its class names, for places from 0 to 1."""
        return places, []

    # Describing

    def effect(self, target: "Target", z: np.ndarray, others: np.ndarray, unit: float) -> Effect:
        """Return the effect of a feature z, which was divided by `unit`, given the covariates."""
        raise NotImplementedError

    def contrast(self, target: "Target", effect: Effect) -> np.ndarray:
        """Return a number for each row, with which a feature of a positive effect rises."""
        return target.residuals()[:, 0]

    def direction(self, target: "Target", effect: Effect) -> str:
        """Say in words which way a feature goes with the outcome."""
        raise NotImplementedError

    def summary(self, target: "Target") -> str:
        """Describe the values in a few words, as in "2 classes (47, 25)"."""
        raise NotImplementedError

    def subsets(self, target: "Target") -> dict[str, np.ndarray]:
        """Return the masks of the rows that a table of the cohort sets side by side, by name."""
        raise NotImplementedError

    def measurements(self, target: "Target") -> dict[str, np.ndarray]:
        """Return the outcome's own numbers, which such a table describes too."""
        return {target.column: target.values}

    def kinds(self, target: "Target") -> dict[str, int]:
        """Return how many rows there are of each kind that a fit needs, as in {"events": 41}."""
        return {}

    def columns(self, target: "Target") -> dict[str, np.ndarray]:
        """Return the outcome as the columns of a table, under the names that it was read from."""
        return {target.column: target.values}

    def observed(self, target: "Target") -> dict[str, list[Any]]:
        """Return the outcome as the last columns of a table of predictions."""
        return {"observed": target.named(target.values)}

    def predicted(self, target: "Target", scores: np.ndarray) -> dict[str, list[float]]:
        """Return the columns that follow the prediction in a table of predictions."""
        return {}
