"""Leaving one cohort out whole."""

from typing import Self

import numpy as np

from fsbench.core.errors import InputError, warn
from fsbench.core.wording import class_words, listed
from fsbench.data.dataset import Dataset
from fsbench.data.split_proportions import SplitProportions
from fsbench.protocols.base import Protocol
from fsbench.protocols.splitting import Split

FEWEST_TO_TEST, FEWEST_TO_TRAIN = 5, 6


class LeaveCohortOut(Protocol):
    """Each repeat tests on one cohort and trains on the others.

    A cohort that cannot be scored, such as one of a single class, only ever trains.
    """

    name = "cohorts"
    has_own_repeats = True
    sentence = (
        "Each data set was split {}, by leaving one cohort out whole, and every method saw the "
        "same splits."
    )

    @classmethod
    def for_data(cls, data: Dataset, proportions: SplitProportions, seed: int) -> Self:
        if len(data.cohort_names) < 2:
            raise InputError(
                f"Leaving a cohort out needs two or more, but {data.name} has only one; give "
                "--cohort a column that names several, or leave it out."
            )
        _require_groups_within_cohorts(data)
        obstacles = {name: _obstacle(data, code) for code, name in enumerate(data.cohort_names)}
        notes = [
            f"{listed(name for name, own in obstacles.items() if own == reason)}: {reason}"
            for reason in dict.fromkeys(filter(None, obstacles.values()))
        ]
        if all(obstacles.values()):
            raise InputError(
                f"No cohort of {data.name} can be left out and scored ({'; '.join(notes)}). That "
                "needs two cohorts that each hold more than one outcome; with one, name the "
                "cohorts of a single table with --batch."
            )
        if notes:
            warn(f"{data.name}: some cohorts train but are never scored ({'; '.join(notes)}).")
        return cls(SplitProportions(1 - 1 / len(data.cohort_names)), seed)

    def split(self, data: Dataset, repeat: int) -> Split:
        is_held = data.cohorts == scored_cohorts(data)[repeat]
        train = np.flatnonzero(~is_held)
        return Split(train, train[:0], np.flatnonzero(is_held))

    def usual_repeats(self, data: Dataset) -> int:
        return len(scored_cohorts(data))

    def phrase(self, repeats: int) -> str:
        if repeats == 1:
            return "one split that left a cohort out whole"
        return f"{repeats} splits that each left one cohort out whole"


def scored_cohorts(data: Dataset) -> list[int]:
    """Return the cohort that each repeat leaves out."""
    return [code for code in range(len(data.cohort_names)) if not _obstacle(data, code)]


def _obstacle(data: Dataset, cohort: int) -> str:
    """Return why this cohort cannot be the test rows, or nothing if it can."""
    assert data.cohorts is not None
    is_held, can_score = data.cohorts == cohort, data.outcome.can_score
    if is_held.sum() < FEWEST_TO_TEST:
        return f"under {FEWEST_TO_TEST} samples"
    if not can_score(data.y[is_held]):
        return "only one outcome"
    if absent := [name for name, rows in data.target[~is_held].class_counts.items() if not rows]:
        return f"no other cohort has {class_words(absent[0])}"
    others = (data.y[data.cohorts == other] for other in np.unique(data.cohorts[~is_held]))
    if not any(map(can_score, others)):
        return "no other cohort has more than one outcome"
    return "too few other samples to train on" if (~is_held).sum() < FEWEST_TO_TRAIN else ""


def _require_groups_within_cohorts(data: Dataset) -> None:
    if data.groups is None or data.cohorts is None:
        return
    pairs = np.unique(np.column_stack([data.groups, data.cohorts]), axis=0)
    if len(shared := np.flatnonzero(np.bincount(pairs[:, 0]) > 1)):
        names = [data.group_names[code] if data.group_names else str(code) for code in shared]
        raise InputError(
            f"Some groups of {data.name} lie in more than one cohort ({listed(names)}), so a "
            "cohort that is left out would not be new. Keep each in one cohort, rename them if "
            "they are different subjects, or give the column as --batch."
        )
