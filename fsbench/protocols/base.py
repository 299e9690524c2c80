"""A protocol says which rows train and which test in each repeat, and how far repeats overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from fsbench.core.wording import counted
from fsbench.data.dataset import Dataset
from fsbench.data.split_proportions import SplitProportions
from fsbench.protocols.splitting import Split

DEFAULT_REPEATS = 20


@dataclass(frozen=True)
class Protocol:
    proportions: SplitProportions
    seed: int

    name: ClassVar[str] = ""  # as a study's `protocol` and a stored record call it
    has_one_test_set: ClassVar[bool] = False  # then the repeats are no sample of test rows
    has_own_repeats: ClassVar[bool] = False  # then the data decide their number, and no user
    sentence: ClassVar[str] = ""  # for the methods paragraph, with a place for "20 times"

    @classmethod
    def for_data(cls, data: Dataset, proportions: SplitProportions, seed: int) -> Self:
        """Return the protocol for this data set, or refuse one that it does not suit."""
        return cls(proportions, seed)

    def split(self, data: Dataset, repeat: int) -> Split:
        raise NotImplementedError

    def usual_repeats(self, data: Dataset) -> int:
        """Return the number of repeats of a study that does not state one."""
        return DEFAULT_REPEATS

    @property
    def round_size(self) -> int:
        """Return how many successive repeats have test rows apart, and can be scored as one."""
        return 1

    def correction(self, splits: Sequence[Split]) -> float:
        """Return what Nadeau and Bengio add to 1/J in a confidence interval, as splits overlap."""
        return sum(len(split.test) for split in splits) / sum(len(split.train) for split in splits)

    def phrase(self, repeats: int) -> str:
        """Name these repeats for the middle of a sentence."""
        return counted(repeats, "split")


@dataclass(frozen=True)
class OneSplit(Protocol):
    """Every repeat has the same, given rows."""

    rows: Split

    has_one_test_set = True
    sentence = "Every method was trained {} on the first cohort, and scored on the second."

    def split(self, data: Dataset, repeat: int) -> Split:
        return self.rows
