"""A protocol says which rows train and which test in each repeat, and how far repeats overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fsbench.core.seeds import derive_seed
from fsbench.protocols.splitting import Shares, Split, folds, make_split


@dataclass(frozen=True)
class Protocol:
    shares: Shares
    seed: int

    has_one_test_set: ClassVar[bool] = False  # then the repeats are no sample of test rows
    sentence: ClassVar[str] = ""  # for the methods paragraph, with the number of repeats

    def split(self, y: np.ndarray, groups: np.ndarray | None, repeat: int) -> Split:
        raise NotImplementedError

    def correction(self, splits: Sequence[Split]) -> float:
        """What Nadeau and Bengio add to 1/J, since the J splits share rows."""
        return sum(len(split.test) for split in splits) / sum(len(split.train) for split in splits)


class Holdout(Protocol):
    sentence = (
        "Each data set was split at random {}, stratified by outcome, and every method saw the "
        "same splits."
    )

    def split(self, y: np.ndarray, groups: np.ndarray | None, repeat: int) -> Split:
        return make_split(y, groups, self.shares, derive_seed(self.seed, repeat, "split"))


@dataclass(frozen=True)
class OneSplit(Protocol):
    rows: Split

    has_one_test_set = True
    sentence = "Every method was trained {} on the first cohort, and scored on the second."

    def split(self, y: np.ndarray, groups: np.ndarray | None, repeat: int) -> Split:
        return self.rows


@dataclass(frozen=True)
class Folds(Protocol):
    """Rounds of cross-validation. Each fold of each round is a repeat."""

    count: int

    def split(self, y: np.ndarray, groups: np.ndarray | None, repeat: int) -> Split:
        round, fold = divmod(repeat, self.count)
        train, test = folds(y, groups, self.count, derive_seed(self.seed, round, "round"))[fold]
        return Split(train, train[:0], test)


class Trials(Protocol):
    """Each repeat has an outcome of its own, and selects on all rows."""

    sentence = "An outcome was planted {}, and every method selected on all rows each time."

    def split(self, y: np.ndarray, groups: np.ndarray | None, repeat: int) -> Split:
        return all_rows(len(y))


def all_rows(count: int) -> Split:
    rows = np.arange(count)
    return Split(rows, rows[:0], rows[:0])
