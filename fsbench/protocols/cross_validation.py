"""Rounds of stratified cross-validation."""

from typing import Self

from fsbench.core.errors import InputError
from fsbench.core.seeds import derive_seed
from fsbench.core.wording import counted
from fsbench.data.dataset import Dataset
from fsbench.data.split_proportions import SplitProportions
from fsbench.protocols.base import Protocol
from fsbench.protocols.splitting import Split, folds

FOLDS, FEWEST_UNITS = 5, 10
ROUNDS_UP_TO = {3: 500, 2: 2000}  # independent samples; beyond these, one round is stable enough


class CrossValidation(Protocol):
    """Each fold of each round is a repeat."""

    name = "folds"
    sentence = (
        f"Each data set was split {{}} by rounds of stratified {FOLDS}-fold cross-validation, and "
        "every method saw the same folds."
    )

    @classmethod
    def for_data(cls, data: Dataset, proportions: SplitProportions, seed: int) -> Self:
        if data.units < FEWEST_UNITS or len(folds(data.target, data.groups, FOLDS, seed)) < FOLDS:
            units = counted(data.units, "sample" if data.groups is None else "group")
            raise InputError(
                f"{data.name} has only {units}; an honest estimate needs at least {FEWEST_UNITS}, "
                "and several of each class."
            )
        return cls(SplitProportions(1 - 1 / FOLDS), seed)

    def split(self, data: Dataset, repeat: int) -> Split:
        round, fold = divmod(repeat, FOLDS)
        seed = derive_seed(self.seed, round, "round")
        train, test = folds(data.target, data.groups, FOLDS, seed)[fold]
        return Split(train, train[:0], test)

    def usual_repeats(self, data: Dataset) -> int:
        rounds = next((rounds for rounds, most in ROUNDS_UP_TO.items() if data.units <= most), 1)
        return rounds * FOLDS

    @property
    def round_size(self) -> int:
        return FOLDS

    def phrase(self, repeats: int) -> str:
        return f"{counted(repeats // FOLDS, 'round')} of stratified {FOLDS}-fold cross-validation"
