"""Classes, numbered from 0. scikit-learn's metrics would cost more than a cheap job does."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fsbench.core.matrices import column_slices
from fsbench.core.ranking import ranks
from fsbench.core.wording import class_words, counted
from fsbench.numerics.association import anova_f
from fsbench.outcomes.base import (
    SMALLEST_SLOPE,
    Calibration,
    Effect,
    HeldOut,
    Outcome,
    Shrinkage,
    Wording,
)
from fsbench.outcomes.concordance import area
from fsbench.outcomes.labels import typed_names
from fsbench.outcomes.metrics import NMI, Metric, normalised_mutual_information, weighted_mean
from fsbench.outcomes.shuffling import shuffle_labels

if TYPE_CHECKING:
    from fsbench.outcomes.target import Target

METRICS = ("accuracy", "balanced_accuracy", "precision", "recall", "f1", "auc")
SMALLEST_PROBABILITY = 1e-15
SLOPES = np.geomspace(1, SMALLEST_SLOPE, 60)  # those that calibration tries
MOST_SIZES_LISTED = 5


class Classes(Outcome):
    name, dtype = "classes", np.dtype(np.int64)
    metrics = (
        Metric("accuracy", "accuracy", is_percent=True, follows_class_proportions=True),
        Metric("balanced_accuracy", "balanced accuracy", is_percent=True),
        Metric("auc", "AUC", is_percent=True),
        Metric(
            "log_loss",
            "log loss",
            high=np.inf,
            sign=-1,
            needs_probabilities=True,
            follows_class_proportions=True,
        ),
        Metric(
            "brier",
            "Brier score",
            high=2,
            sign=-1,
            needs_probabilities=True,
            follows_class_proportions=True,
        ),
        NMI,
    )

    words = Wording(
        regression="logistic regression",
        task="tells {count} classes apart",
        effect="the range of the classes' means",
        reading="Class {numbered}; the most probable is predicted.",
        planted="two classes of equal size",
        contrast="the class in which it is highest",
        if_balanced="assume equally common classes",
    )
    # Many classes share the features, so each feature needs more weight.
    shrinkage = Shrinkage(factor=1.0, power=0.0, elimination=15.0)

    @property
    def panel_metric(self) -> Metric:
        return self.metrics[1]

    @property
    def ranking_metric(self) -> Metric:
        return self.metrics[2]

    @property
    def front_metrics(self) -> Sequence[str]:
        return METRICS

    def usual_metric(self, y: np.ndarray) -> str:
        """Return balanced accuracy where one class is at least twice another's size."""
        counts = np.bincount(y)
        if len(y) and counts.max() >= 2 * counts.min():
            return "balanced_accuracy"
        return "accuracy"

    def measure(self, y: np.ndarray, scores: np.ndarray) -> dict[str, float]:
        further = [metric.name for metric in self.metrics if metric.name not in METRICS]
        return classification_metrics(y, scores) | {m: self.score(m, y, scores) for m in further}

    def chance_prediction(self, y: np.ndarray) -> np.ndarray:
        return np.tile(np.bincount(y) / len(y), (len(y), 1))

    def trials(self, metric: str, y: np.ndarray) -> float:
        """Return fewer trials where classes weigh the same, since the small ones limit them."""
        sizes = np.unique(y, return_counts=True)[1]
        if metric == "accuracy" or not len(y):
            return 1.0
        return float(len(sizes) ** 2 / (1 / sizes).sum() / len(y))

    def can_score(self, y: np.ndarray) -> bool:
        return bool(np.ptp(y) > 0)

    def as_counts(self, scores: Any, rows: int) -> Any:
        return np.rint(scores * rows)

    def residuals(self, y: np.ndarray) -> np.ndarray:
        return np.eye(y.max() + 1)[y] - np.bincount(y) / len(y)

    def loss(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # NumPy is slow along a short last axis, so the classes come first.
        shifted, own = np.array(eta.T, order="C"), y * len(y) + np.arange(len(y))
        shifted -= shifted.max(axis=0)
        gradient = np.exp(shifted)
        totals = gradient.sum(axis=0)
        gradient /= totals
        gradient.ravel()[own] -= 1
        return np.log(totals) - shifted.ravel()[own], gradient.T

    def mean_gradient(self, y: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """Return the gradient without a cast, since the lasso asks thousands of times."""
        gradient = np.exp(np.maximum(eta - eta.max(axis=0), -50))  # denormals are slow
        gradient /= gradient.sum(axis=0)
        gradient -= y == np.arange(len(eta))[:, None]
        return gradient / len(y)

    def null_linear_predictor(self, y: np.ndarray) -> np.ndarray:
        return np.log(np.bincount(y).astype(np.float32) / len(y))

    def balancing_weights(self, y: np.ndarray) -> np.ndarray:
        return len(y) / (y.max() + 1) / np.bincount(y)[y]

    def link(self, eta: np.ndarray) -> np.ndarray:
        by_class = np.ascontiguousarray(eta.T)
        odds = np.exp(by_class - by_class.max(axis=0))
        return np.ascontiguousarray((odds / odds.sum(axis=0)).T)

    def library_model(self, classifier: Any, regressor: Any) -> Any:
        return classifier

    def library_scores(self, model: Any, X: np.ndarray, outputs: int) -> np.ndarray:
        """Return probabilities where the model has them, and otherwise margins or votes."""
        if hasattr(model, "predict_proba"):
            return model.predict_proba(X)
        if not hasattr(model, "decision_function"):
            return np.eye(outputs)[model.predict(X)]
        margins = model.decision_function(X)
        return np.stack([-margins, margins], axis=1) if margins.ndim == 1 else margins

    def kernel(self, y: np.ndarray, rows: np.ndarray) -> np.ndarray:
        is_alike = y[rows, None] == y[rows]
        return is_alike / is_alike.sum(axis=0)

    def f_statistics(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.concatenate([anova_f(X[:, part], y) for part in column_slices(X)])

    def calibration(self, y: np.ndarray, held_out: HeldOut, *, is_balanced: bool) -> Calibration:
        """Return the slope, at most 1, that gives the least log loss."""
        y, scores = y[held_out.rows], held_out.scores
        weights = 1 / np.bincount(y)[y] if is_balanced else np.ones(len(y))

        def likelihood(slope: float) -> float:
            own = self.calibrated(scores, Calibration(slope))[np.arange(len(y)), y]
            return weights @ np.log(own.clip(SMALLEST_PROBABILITY))

        return Calibration(float(max(SLOPES, key=likelihood)))

    def linear_predictor(self, scores: np.ndarray) -> np.ndarray:
        return np.log(scores.astype(float).clip(1e-300))

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        return scores.argmax(axis=-1).astype(np.int32)

    def link_formula(self, scores: Sequence[str]) -> list[str]:
        total = " + ".join(f"exp({name})" for name in scores)
        proportions = (f"probability{at} = exp({name}) / odds" for at, name in enumerate(scores, 1))
        return [f"odds = {total}", *proportions]

    def strata(self, y: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        return y

    def bins(self, y: np.ndarray) -> np.ndarray:
        return y

    def shuffled(
        self, y: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator
    ) -> np.ndarray:
        return shuffle_labels(y, groups, rng)

    def from_hidden(
        self, hidden: np.ndarray, like: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        return np.sort(like)[ranks(hidden)]

    def pattern(self, places: np.ndarray) -> tuple[np.ndarray, list[str]]:
        return (places > 0.5).astype(np.int64), ["low", "high"]

    def effect(self, target: "Target", z: np.ndarray, others: np.ndarray, unit: float) -> Effect:
        """Return the range of the classes' means."""
        means = class_means(target.values, z, others) * unit
        return Effect(float(np.ptp(means)), int(means.argmax()))

    def contrast(self, target: "Target", effect: Effect) -> np.ndarray:
        """Return 1 for the positive class, or else the one in which the feature is highest."""
        marked = effect.highest if target.positive is None else target.positive
        return (target.values == marked).astype(float)

    def direction(self, target: "Target", effect: Effect) -> str:
        return f"highest in {class_words(target.class_names[effect.highest or 0])}"

    def summary(self, target: "Target") -> str:
        counts = list(target.class_counts.values())
        sizes = ", ".join(map(str, counts))
        if len(counts) > MOST_SIZES_LISTED:
            sizes = f"{min(counts)} to {max(counts)}"
        return f"{counted(len(counts), 'class')} ({sizes})"

    def subsets(self, target: "Target") -> dict[str, np.ndarray]:
        return {name: target.values == code for code, name in enumerate(target.class_names)}

    def measurements(self, target: "Target") -> dict[str, np.ndarray]:
        return {}

    def kinds(self, target: "Target") -> dict[str, int]:
        return {f"samples of {class_words(name)}": n for name, n in target.class_counts.items()}

    def columns(self, target: "Target") -> dict[str, np.ndarray]:
        return {target.column: typed_names(target.class_names)[target.values]}

    def predicted(self, target: "Target", scores: np.ndarray) -> dict[str, list[float]]:
        pairs = zip(target.class_names, scores.T, strict=True)
        return {f"probability_{name}": column.tolist() for name, column in pairs}

    def _nmi(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return normalised_mutual_information(y, scores.argmax(axis=2), weights)

    def _accuracy(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return weighted_mean(scores.argmax(axis=2) == y, weights)

    def _balanced_accuracy(
        self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        sizes = weights @ np.eye(y.max() + 1)[y]
        return self._accuracy(y, scores, np.nan_to_num(weights / sizes[:, y]))

    def _auc(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        labels = np.unique(y).tolist()
        if scores.shape[2] == 2:  # both classes have the same area
            labels = labels[1:] or [0]
        areas = [area(y == label, scores[:, :, label], weights) for label in labels]
        return np.nansum(areas, axis=0) / np.isfinite(areas).sum(axis=0)

    def _log_loss(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        own = scores[:, np.arange(len(y)), y].clip(SMALLEST_PROBABILITY)
        return weighted_mean(-np.log(own), weights) + _unless_probabilities(scores)

    def _brier(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the Brier score, which is halved for two classes, as is usual."""
        squares = np.square(scores - np.eye(scores.shape[2])[y]).sum(axis=2)
        if scores.shape[2] == 2:
            squares /= 2
        return weighted_mean(squares, weights) + _unless_probabilities(scores)


def class_means(y: np.ndarray, z: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the mean of z in each class, adjusted for the other columns."""
    count = y.max() + 1
    return np.linalg.lstsq(np.hstack([np.eye(count)[y], others]), z)[0][:count]


def _unless_probabilities(scores: np.ndarray) -> np.ndarray:
    """Return 0 for each model, or NaN where its scores are margins."""
    is_proper = (scores >= 0).all(axis=2) & (abs(scores.sum(axis=2) - 1) < 1e-3)
    return np.where(is_proper.all(axis=1), 0, np.nan)


def classification_metrics(y: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    """Score the predictions `scores.argmax(1)`, averaging over the classes present in y.

    Shapes: y (n_samples,), scores (n_samples, n_classes). AUC is one class against the rest.
    """
    C = scores.shape[1]
    confusion = np.bincount(y * C + scores.argmax(axis=1), minlength=C * C).reshape(C, C)
    present = np.flatnonzero(confusion.sum(axis=1))
    hits = confusion.diagonal()[present]
    actual, predicted = confusion.sum(axis=1)[present], confusion.sum(axis=0)[present]
    recall = np.mean(hits / actual)
    auc = np.mean([_auc(y == c, scores[:, c]) for c in present]) if len(present) > 1 else np.nan
    precision, f1 = np.mean(hits / predicted.clip(1)), np.mean(2 * hits / (actual + predicted))
    values = (hits.sum() / len(y), recall, precision, recall, f1, auc)
    return dict(zip(METRICS, map(float, values), strict=True))


def _auc(is_positive: np.ndarray, score: np.ndarray) -> float:
    negatives, positives = np.sort(score[~is_positive]), score[is_positive]
    below = np.searchsorted(negatives, positives, "left")
    below_or_tied = np.searchsorted(negatives, positives, "right")
    return float(np.mean(below + below_or_tied) / (2 * len(negatives)))
