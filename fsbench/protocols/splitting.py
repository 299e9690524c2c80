"""Stratified splits that keep groups whole.

Written on NumPy, so that stored keys outlive changes in scikit-learn's shuffling and a command
that finds everything stored need not import it.
"""

from dataclasses import dataclass

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.seeds import digest, generator
from fsbench.data.split_proportions import SplitProportions
from fsbench.outcomes.target import Target


@dataclass(frozen=True)
class Split:
    """The rows that train, validate and test, each as sorted indices."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    @property
    def digest(self) -> str:
        return digest(self.train, self.validation, self.test)


def make_split(
    target: Target, groups: np.ndarray | None, proportions: SplitProportions, seed: int
) -> Split:
    rows = np.arange(len(target))
    seen, test = hold_out(target, groups, 1 - proportions.train - proportions.validation, seed)
    if not len(test):
        raise InputError(
            "No rows are left for testing: every class needs at least two rows, or two groups."
        )
    if not proportions.validation:
        return Split(seen, rows[:0], test)
    proportion = proportions.validation / (proportions.train + proportions.validation)
    seen_groups = None if groups is None else groups[seen]
    train, validation = hold_out(target[seen], seen_groups, proportion, seed)
    return Split(seen[train], seen[validation], test)


def hold_out(
    target: Target, groups: np.ndarray | None, proportion: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows kept and those held out. A class with two rows or groups is on both sides."""
    y, rng = target.strata(groups), generator(seed, "hold out", len(target))
    unit_of_row, strata = _shuffled_strata(y, groups, rng)
    sizes = np.array([len(units) for units in strata])
    # Largest remainders, so that every repeat has the same number of rows and can share a stack.
    quota = np.clip(proportion * sizes, np.minimum(1, sizes - 1), sizes - 1).round(9)
    held = np.floor(quota).astype(int)
    spare = round(quota.sum()) - held.sum()
    held[np.lexsort((rng.random(len(sizes)), (held - quota).round(9)))[:spare]] += 1
    held_units = np.concatenate([units[:count] for units, count in zip(strata, held, strict=True)])
    is_held = np.isin(unit_of_row, held_units)
    # A group of mixed labels can hold all rows of a class; that class must stay in training.
    for label in np.setdiff1d(y, y[~is_held]):
        is_held &= unit_of_row != rng.choice(unit_of_row[y == label])
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def sample_rows(target: Target, rows: np.ndarray, most: int | None, seed: int) -> np.ndarray:
    """Return these rows or, if they are more than `most`, a stratified sample of about so many."""
    if not most or len(rows) <= most:
        return rows
    return rows[hold_out(target[rows], None, 1 - most / len(rows), seed)[0]]


def folds(
    target: Target, groups: np.ndarray | None, count: int, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return rows kept and rows held out for each of up to `count` folds of cross-validation."""
    y = target.strata(groups)
    unit_of_row, strata = _shuffled_strata(y, groups, generator(seed, "folds"))
    # The only unit of a class is never held out: no model could predict it.
    dealt = np.array([unit for units in strata if len(units) > 1 for unit in units], dtype=int)
    masks = [np.isin(unit_of_row, dealt[fold::count]) for fold in range(min(count, len(dealt)))]
    return [(np.flatnonzero(~is_held), np.flatnonzero(is_held)) for is_held in masks]


def _shuffled_strata(
    y: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return each row's unit (its group, or itself), and the shuffled units of each stratum.

    A stratum is the set of classes in a unit, so matched pairs form one stratum of their own.
    """
    if groups is None:
        unit_of_row, stratum = np.arange(len(y)), y
    else:
        unit_of_row = np.unique(groups, return_inverse=True)[1]
        has_class = np.zeros((unit_of_row.max() + 1, y.max() + 1), dtype=bool)
        has_class[unit_of_row, y] = True
        _, stratum, counts = np.unique(has_class, axis=0, return_inverse=True, return_counts=True)
        # Mixed groups with a make-up of their own are pooled, or none could be held out.
        stratum = np.where((counts[stratum] == 1) & (has_class.sum(axis=1) > 1), -1, stratum)
    order = np.argsort(rng.random(len(stratum)), kind="stable")
    return unit_of_row, [order[stratum[order] == value] for value in np.unique(stratum)]


def all_rows(count: int) -> Split:
    """Return the split in which every row trains."""
    rows = np.arange(count)
    return Split(rows, rows[:0], rows[:0])
