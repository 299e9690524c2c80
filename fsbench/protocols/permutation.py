"""Shuffling an outcome, to see what chance alone scores."""

import numpy as np


def shuffle_labels(
    y: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """Groups of one label swap labels whole, and mixed groups are shuffled within.

    Shuffling single rows would break the likeness within a group, and make chance look too poor.
    """
    if groups is None:
        return rng.permutation(y)
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    pure = [rows for rows in members if np.ptp(y[rows]) == 0]
    shuffled = y.copy()
    for rows in members:
        shuffled[rows] = rng.permutation(y[rows])
    for rows, label in zip(pure, rng.permutation([y[rows[0]] for rows in pure]), strict=True):
        shuffled[rows] = label
    return shuffled
