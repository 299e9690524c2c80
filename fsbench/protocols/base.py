"""A protocol says which rows train and which test in each repeat."""

from dataclasses import dataclass

import numpy as np

from fsbench.core.seeds import derive_seed
from fsbench.protocols.splitting import Shares, Split, make_split


@dataclass(frozen=True)
class Holdout:
    """A fresh stratified split for each repeat."""

    shares: Shares
    seed: int

    def split(self, y: np.ndarray, groups: np.ndarray | None, repeat: int) -> Split:
        return make_split(y, groups, self.shares, derive_seed(self.seed, repeat, "split"))


@dataclass(frozen=True)
class OneSplit:
    """The same rows every time, so repeats differ only in the models' seeds."""

    shares: Shares
    seed: int
    rows: Split

    def split(self, y: np.ndarray, groups: np.ndarray | None, repeat: int) -> Split:
        return self.rows


Protocol = Holdout | OneSplit
