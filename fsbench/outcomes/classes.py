"""Classification metrics. scikit-learn's are the tests' oracle, but cost more than a cheap cell."""

import numpy as np

METRICS = ("accuracy", "balanced_accuracy", "precision", "recall", "f1", "auc")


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
