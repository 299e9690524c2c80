"""Classes, numbered from 0. scikit-learn's metrics would cost more than a cheap job does."""

import numpy as np

from fsbench.outcomes.base import Metric, Outcome, weight_below, weighted_mean

METRICS = ("accuracy", "balanced_accuracy", "precision", "recall", "f1", "auc")
SMALLEST_PROBABILITY = 1e-15


class Classes(Outcome):
    name = "classes"
    metrics = (
        Metric("accuracy", "accuracy", is_percent=True),
        Metric("balanced_accuracy", "balanced accuracy", is_percent=True),
        Metric("auc", "AUC", is_percent=True),
        Metric("log_loss", "log loss", high=np.inf, sign=-1, needs_probabilities=True),
        Metric("brier", "Brier score", high=2, sign=-1, needs_probabilities=True),
    )

    def measure(self, y: np.ndarray, scores: np.ndarray) -> dict[str, float]:
        proper = [metric.name for metric in self.metrics if metric.needs_probabilities]
        return classification_metrics(y, scores) | {m: self.score(m, y, scores) for m in proper}

    def guess(self, y: np.ndarray) -> np.ndarray:
        return np.tile(np.bincount(y) / len(y), (len(y), 1))

    def trials(self, metric: str, y: np.ndarray) -> float:
        """Where classes weigh the same, the small ones limit what is known."""
        sizes = np.unique(y, return_counts=True)[1]
        if metric == "accuracy" or not len(y):
            return 1.0
        return float(len(sizes) ** 2 / (1 / sizes).sum() / len(y))

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        return scores.argmax(axis=-1)

    def residuals(self, y: np.ndarray) -> np.ndarray:
        return np.eye(y.max() + 1)[y] - np.bincount(y) / len(y)

    def loss(self, y: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shifted, own = sums - sums.max(axis=1, keepdims=True), (np.arange(len(y)), y)
        gradient = np.exp(shifted)
        totals = gradient.sum(axis=1, keepdims=True)
        gradient /= totals
        gradient[own] -= 1
        return np.log(totals[:, 0]) - shifted[own], gradient

    def strata(self, y: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        return y

    def bins(self, y: np.ndarray) -> np.ndarray:
        return y

    def _accuracy(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return weighted_mean(scores.argmax(axis=2) == y, weights)

    def _balanced_accuracy(
        self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        sizes = weights @ np.eye(y.max() + 1)[y]
        return self._accuracy(y, scores, np.nan_to_num(weights / sizes[:, y]))

    def _auc(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        areas = []
        for label in np.unique(y)[int(scores.shape[2] == 2) :].tolist() or [0]:
            own, rest = weights[:, y == label], weights[:, y != label]
            wins = [
                (own * weight_below(s[y != label], rest, s[y == label])).sum(axis=1)
                for s in scores[:, :, label]
            ]
            areas.append(np.transpose(wins / (own.sum(axis=1) * rest.sum(axis=1))))
        return np.nansum(areas, axis=0) / np.isfinite(areas).sum(axis=0)

    def _log_loss(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        own = scores[:, np.arange(len(y)), y].clip(SMALLEST_PROBABILITY)
        return weighted_mean(-np.log(own), weights) + _unless_probabilities(scores)

    def _brier(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Halved for two classes, as is usual."""
        C = scores.shape[2]
        squares = np.square(scores - np.eye(C)[y]).sum(axis=2) / (1 + (C == 2))
        return weighted_mean(squares, weights) + _unless_probabilities(scores)


def _unless_probabilities(scores: np.ndarray) -> np.ndarray:
    """0 for each model, or NaN where its scores are margins."""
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
