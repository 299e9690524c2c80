"""Two classes, of which one is the positive one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fsbench.core.wording import class_words
from fsbench.outcomes.base import Calibration, Effect, HeldOut, Shrinkage
from fsbench.outcomes.classes import Classes, class_means
from fsbench.outcomes.metrics import Metric
from fsbench.outcomes.regression import Likelihood, logistic

if TYPE_CHECKING:
    from fsbench.outcomes.target import Target


class TwoClasses(Classes):
    words = replace(
        Classes.words,
        task="tells {positive} from {negative}",
        effect="the mean in {positive} less the other class's",
        contrast="{positive}",
        ratio="odds ratio",
        reading="The probability is that of {positive}, which is predicted where it is at least "
        "{threshold:.4g}.",
    )
    shrinkage = Shrinkage(factor=2.0, power=0.5, elimination=30.0, columns_for_a_weight=2)

    @property
    def panel_metric(self) -> Metric:
        return self.metrics[2]

    def calibration(self, y: np.ndarray, held_out: HeldOut, *, is_balanced: bool) -> Calibration:
        """Return the slope, and the prevalence for a model that weighted the classes equally."""
        calibration = super().calibration(y, held_out, is_balanced=is_balanced)
        if not is_balanced:
            return calibration
        return replace(calibration, proportions=np.bincount(y) / len(y))

    def likelihood(self, target: "Target") -> tuple[Likelihood, np.ndarray]:
        return logistic, target.values == _positive(target)

    def decisions(
        self, target: "Target", scores: np.ndarray, threshold: float | None
    ) -> np.ndarray:
        positive = _positive(target)
        return np.where(scores[..., positive] >= threshold, positive, 1 - positive)

    def to_formula(self, target: "Target") -> np.ndarray:
        """Return the matrix that gives one score, the log-odds of the positive class."""
        return np.where(np.arange(2) == _positive(target), 1.0, -1.0)[:, None]

    def from_formula(self, target: "Target") -> np.ndarray:
        return np.eye(2)[[_positive(target)]]

    def link_formula(self, scores: Sequence[str]) -> list[str]:
        return [f"probability = 1 / (1 + exp(-{scores[0]}))"]

    def effect(self, target: "Target", z: np.ndarray, others: np.ndarray, unit: float) -> Effect:
        """Return the positive class's mean less the other's."""
        means, positive = class_means(target.values, z, others) * unit, _positive(target)
        return Effect(float(means[positive] - means[1 - positive]), int(means.argmax()))

    def direction(self, target: "Target", effect: Effect) -> str:
        return f"higher in {class_words(target.class_names[effect.highest or 0])}"


def _positive(target: "Target") -> int:
    assert target.positive is not None
    return target.positive
