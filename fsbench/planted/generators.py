"""Outcomes that are planted in a real table, so that the true features are known."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.matrices import Matrix, dense
from fsbench.numerics.association import PROXY_CORRELATION
from fsbench.numerics.implicit import column_squares
from fsbench.numerics.scaling import standardised
from fsbench.outcomes.strata import by_unit
from fsbench.outcomes.target import Target

APART = 0.3  # the most |r| between two planted features, where the table allows it
WEIGHTS = (0.5, 1.0)
THRESHOLDS = (0.3, 0.7)  # as quantiles


@dataclass(frozen=True)
class Trial:
    """One planted outcome, with the features that it was made from."""

    target: Target
    features: np.ndarray
    proxies: list[np.ndarray]  # for each planted feature, itself included
    closest: float  # the largest |r| between two planted features
    values: Matrix | None = None  # a table of its own, where a generator draws one for each trial

    def recovery(self, panel: np.ndarray) -> dict[str, float]:
        """Return how much of the truth a panel holds. An empty one has no false finds."""
        found, size = int(np.isin(self.features, panel).sum()), max(len(panel), 1)
        unrelated = np.isin(panel, np.concatenate(self.proxies), invert=True)
        return {
            "power": found / len(self.features),
            "fdr": (len(panel) - found) / size,
            "power_forgiving": float(np.mean([np.isin(s, panel).any() for s in self.proxies])),
            "fdr_forgiving": int(unrelated.sum()) / size,
            "true_found": found,
            "true_features": len(self.features),
        }


@dataclass(frozen=True)
class Planting:
    """A latent outcome, of whose variance `count` features explain the proportion `strength`."""

    count: int
    signal: Literal["linear", "nonlinear"] = "linear"
    strength: float = 0.75

    def trial(
        self, Z: Matrix, like: Target, groups: np.ndarray | None, rng: np.random.Generator
    ) -> Trial:
        """Z is standardised. The new outcome is of the kind of `like`, with its proportions of
        classes or of events, and is the same within each group if `like` is."""
        features, proxies, closest = _drawn_features(Z, self.count, rng)
        terms = dense(Z[:, features]).astype(float)
        if self.signal == "nonlinear":
            terms = _thresholds_and_products(terms, rng)
        signal = terms @ (rng.uniform(*WEIGHTS, self.count) * rng.choice([-1, 1], self.count))
        means, units = by_unit(signal, groups)
        firsts = np.unique(units, return_index=True)[1]
        draw_noise = like.outcome.noise
        if (like.values == like.values[firsts][units]).all():
            y = self._outcome(means, like[firsts], draw_noise(len(means), rng), rng)[units]
        else:  # the rows of a group share half of their noise
            noise = draw_noise(len(means), rng)[units] + draw_noise(len(units), rng)
            y = self._outcome(signal, like, noise, rng)
        return Trial(replace(like, values=y), features, proxies, closest)

    def _outcome(
        self, signal: np.ndarray, like: Target, noise: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        proportions = np.sqrt([self.strength, 1 - self.strength])
        hidden = standardised(np.column_stack([signal, noise])) @ proportions
        return like.outcome.from_hidden(hidden, like.values, rng)

    @property
    def sentence(self) -> str:
        how = "linearly" if self.signal == "linear" else "through thresholds and products of pairs"
        return (
            f"Each time, {self.count} features were drawn and acted {how}, explaining "
            f"{self.strength:.0%} of the variance of a hidden measurement, from which the outcome "
            f"was made. A proxy is a feature that correlates with a planted one at |r| ≥ "
            f"{PROXY_CORRELATION}."
        )


def _drawn_features(
    Z: Matrix, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray], float]:
    """Each is drawn among those apart from the earlier ones; failing that, it is the farthest."""
    nearness = np.where(column_squares(Z) > len(Z) / 2, 0.0, np.inf)
    if count > (varied := int(np.isfinite(nearness).sum())):
        raise InputError(
            f"Only {varied:,} features vary, so {count:,} cannot be planted; lower --plant."
        )
    features, proxies, closest = [], [], 0.0
    for _ in range(count):
        feature = rng.choice(np.flatnonzero(nearness <= max(APART, nearness.min())))
        r = np.abs(dense(Z[:, [feature]]).T @ Z)[0] / len(Z)
        closest, nearness = max(closest, nearness[feature]), np.maximum(nearness, r)
        nearness[feature] = np.inf
        features.append(feature)
        proxies.append(np.flatnonzero(r >= PROXY_CORRELATION))
    return np.array(features), proxies, float(closest)


def _thresholds_and_products(Z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """About half the columns become steps. The rest pair up, and each pair gives two terms: its
    product, and a step where both are high."""
    cuts = [np.quantile(z, rng.uniform(*THRESHOLDS)) for z in Z.T]
    terms = ((cuts < Z) | (Z.max(axis=0) == Z)).astype(float)
    for first in range(0, (Z.shape[1] + 1) // 4 * 2, 2):
        terms[:, first] *= terms[:, first + 1]
        terms[:, first + 1] = Z[:, first] * Z[:, first + 1]
    return standardised(terms)
