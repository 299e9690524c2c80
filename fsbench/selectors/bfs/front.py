"""What is known of a front of networks. It is kept in a fit's `details`, as `front_NAME`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

PREFIX, VALIDATION = "front_", "validation_"


@dataclass(frozen=True)
class Front:
    """Every array has one row for each network."""

    region: np.ndarray
    loss: np.ndarray  # the two objectives
    penalty: np.ndarray
    s_score: np.ndarray
    pareto: np.ndarray
    chosen: np.ndarray
    importances: np.ndarray
    # METRIC on the test rows, validation_METRIC, and what a method adds, such as lambda.
    more: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, details: Mapping[str, np.ndarray]) -> Self | None:
        parts = {k.removeprefix(PREFIX): v for k, v in details.items() if k.startswith(PREFIX)}
        if not parts:
            return None
        own = {each.name: parts.pop(each.name) for each in fields(cls)[:-1]}
        return cls(**own, more=parts)

    def details(self) -> dict[str, np.ndarray]:
        return as_details({k: v for k, v in vars(self).items() if k != "more"} | {**self.more})

    def column(self, name: str, informative: np.ndarray | None) -> np.ndarray:
        """The FS score is the true features' proportion of the importance, or NaN if unknown."""
        if name != "fs_score":
            return self.details()[PREFIX + name]
        if informative is None:
            return np.full(len(self.region), np.nan)
        total = self.importances.sum(axis=1, dtype=np.float64)
        proportion = self.importances[:, informative].sum(axis=1, dtype=np.float64)
        return np.divide(proportion, total, out=np.zeros_like(total), where=total > 0)


def as_details(columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {PREFIX + name: values for name, values in columns.items()}
