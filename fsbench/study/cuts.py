"""How a ranking becomes a panel."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fsbench.store.records import Selection

EVERYTHING = "all"  # the method that keeps every feature


@dataclass(frozen=True)
class Cut:
    size: int

    selects: ClassVar[bool] = True

    def panel(self, fit: Selection) -> np.ndarray:
        """Columns, best first."""
        return fit.order[: self.size]


class Top(Cut):
    """The best `size` features."""


class Everything(Cut):
    selects = False


@dataclass(frozen=True)
class Given(Cut):
    """The first `size` of a user's own columns, whatever was fitted."""

    columns: tuple[int, ...]

    def panel(self, fit: Selection | None) -> np.ndarray:
        return np.array(self.columns[: self.size])


def cuts_for(method: str, sizes: Iterable[int], n_features: int) -> tuple[Cut, ...]:
    return (Everything(n_features),) if method == EVERYTHING else tuple(map(Top, sorted({*sizes})))
