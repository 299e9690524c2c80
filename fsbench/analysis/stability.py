"""How alike panels are. A panel is an array of distinct feature indices."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from fsbench.analysis.statistics import ALPHA, Estimate


def mean_jaccard(panels: Sequence[np.ndarray]) -> float:
    """Return the mean of |a ∩ b| / |a ∪ b| over all pairs; not corrected for chance."""
    if len(panels) < 2:
        return math.nan
    Z = _membership(panels)
    shared, k = Z @ Z.T, Z.sum(axis=1)
    return float((shared / (k[:, None] + k - shared).clip(1))[np.triu_indices(len(Z), 1)].mean())


def paired_jaccard(ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray]) -> float:
    """Return the mean overlap of two methods' panels on the same split, over the repeats they
    share."""
    pairs = [(set(a.tolist()), set(b.tolist())) for a, b in zip(ours, theirs, strict=False)]
    return float(np.mean([len(a & b) / max(len(a | b), 1) for a, b in pairs]))


def nogueira(panels: Sequence[np.ndarray], d: int) -> Estimate:
    """Return the stability of Nogueira, Sechidis and Brown (2018) among d features, with its
    interval.

    N = 1 - R/(R - 1) · mean_j p_j (1 - p_j) / (k̄/d (1 - k̄/d))
    """
    Z = _membership(panels)
    R, p, k = len(Z), Z.mean(axis=0), Z.sum(axis=1)
    proportion = k.mean() / d
    v = proportion * (1 - proportion)
    if R < 2 or not v:
        return Estimate(math.nan)
    N = float(1 - R / (R - 1) * (p @ (1 - p)) / d / v)
    psi = (
        Z @ p / d - k * proportion / d + N / 2 * (2 * k * proportion / d - k / d - proportion + 1)
    ) / v
    margin = float(special.ndtri(1 - ALPHA / 2)) * math.sqrt(4 / R * psi.var())
    return Estimate(N, N - margin, N + margin)


def _membership(panels: Sequence[np.ndarray]) -> np.ndarray:
    """Return the 0/1 selection matrix, less the features that no panel holds: they add to no
    sum."""
    used = np.unique(np.concatenate(panels))
    Z = np.zeros((len(panels), len(used)))
    for row, panel in zip(Z, panels, strict=True):
        row[np.searchsorted(used, panel)] = 1
    return Z
