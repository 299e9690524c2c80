"""Rating an arena's selectors over its tasks."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fsbench.analysis.outline import MeanRanks
from fsbench.analysis.ratings import Ratings, jackknife_error, win_rates
from fsbench.analysis.resampling import finite_mean
from fsbench.analysis.statistics import (
    ALPHA,
    Estimate,
    critical_difference,
    friedman,
    mean_ranks,
    with_error,
)
from fsbench.arena.entrants import Arena, Entrant
from fsbench.arena.tasks import Task
from fsbench.core.grouping import grouped

OVERALL = "overall"  # the board of every task that is scored by prediction
OUTCOME_TITLES = {"classes": "Classification", "continuous": "Continuous", "survival": "Survival"}
REFERENCE_RATING = 1000.0
TIED_DECIMALS = 8  # equal means may differ beyond this
FEWEST_FOR_FRIEDMAN = 3


@dataclass(frozen=True)
class Place:
    label: str
    place: int  # equal ratings share one
    rating: Estimate  # its p-value is of "it equals the reference's"; both are adjusted
    mean_rank: float
    gap: Estimate  # the difference in score from the reference
    sets: int  # on which it gave a result
    shortened: int  # of those
    stability: float
    true_share: float
    seconds: float
    is_new: bool
    in_field: bool

    @property
    def differs(self) -> bool:
        return self.rating.p < ALPHA

    @property
    def is_ahead(self) -> bool:
        return self.differs and self.rating.value > REFERENCE_RATING


@dataclass(frozen=True)
class Board:
    """Some tasks, at all their panel sizes or at one. Each task counts once.

    The field is rated among itself, and each newcomer against the field on the tasks that it
    played. So no figure of the field depends on a newcomer.
    """

    title: str
    entrants: Sequence[Entrant]  # each has a result or a failure
    reference: str
    top: int | None = None

    def at(self, top: int) -> "Board":
        return replace(self, entrants=[e for e in self.entrants if top in e.task.sizes], top=top)

    def played_by(self, *labels: str) -> "Board":
        """Return the board of the tasks that all these selectors played."""
        tasks = set(self.tasks).intersection(*({e.task for e in self.rows[x]} for x in labels))
        if len(tasks) == len(self.tasks):
            return self
        return replace(self, entrants=[each for each in self.entrants if each.task in tasks])

    @cached_property
    def tasks(self) -> list[Task]:
        return list(dict.fromkeys(each.task for each in self.entrants))

    @property
    def is_of_recovery(self) -> bool:
        return all(task.trials for task in self.tasks)

    @cached_property
    def sources(self) -> np.ndarray:
        """Return (sources, tasks), true where a task comes from that table or generator."""
        names = np.array([task.source for task in self.tasks])
        return np.unique(names)[:, None] == names

    @property
    def sizes(self) -> list[int]:
        """Return the panel sizes of the tasks that are scored by prediction."""
        return sorted({top for task in self.tasks if not task.trials for top in task.sizes})

    @cached_property
    def rows(self) -> dict[str, list[Entrant]]:
        """Return the entrants of each selector that has any result."""
        rows = grouped(self.entrants, lambda each: each.label)
        return {label: row for label, row in rows.items() if any(each.result for each in row)}

    @cached_property
    def newcomers(self) -> list[str]:
        """Return the selectors outside the field. Where it is empty, they are the field."""
        labels = [label for label, row in self.rows.items() if not row[0].in_field]
        return labels if len(labels) < len(self.rows) else []

    @cached_property
    def _in_field(self) -> np.ndarray:
        return np.array([label not in self.newcomers for label in self.rows])

    @property
    def tests(self) -> int:
        """Return the number of comparisons with the reference that an interval allows for."""
        return max(int(self._in_field.sum()) - 1, 1)

    def _sizes(self, task: Task) -> Sequence[int]:
        return [self.top] if self.top else task.sizes

    @cached_property
    def _merits(self) -> list[np.ndarray]:
        """Return, for each task, (selectors, sizes, games). Larger is better, and NaN is none."""
        merits = []
        for task, same in grouped(self.entrants, lambda each: each.task).items():
            found = {
                (each.label, size): each.metric.sign * at.scores.ravel()
                for each in same
                for size in self._sizes(task)
                if each.result and (at := each.result.at(size))
            }
            games = min(map(len, found.values()), default=1)
            none = np.full(games, math.nan)
            rows = [
                [found.get((label, size), none)[:games] for size in self._sizes(task)]
                for label in self.rows
            ]
            merits.append(np.array(rows))
        return merits

    @cached_property
    def _takes_part(self) -> np.ndarray:
        """Return (tasks, selectors). One that failed takes part, and loses."""
        present = {(each.task, each.label) for each in self.entrants}
        return np.array([[(task, label) in present for label in self.rows] for task in self.tasks])

    @cached_property
    def _ratings(self) -> Ratings:
        pairs = zip(self._merits, self._takes_part, strict=True)
        wins = np.array([win_rates(m.reshape(len(m), -1), part) for m, part in pairs])
        return Ratings(np.tensordot(self.sources, wins, 1), self._in_field)

    def _position(self, label: str) -> int:
        return list(self.rows).index(label)

    def lead(self, label: str, other: str) -> Estimate:
        """Return one rating less another."""
        return self._ratings.lead(self._position(label), self._position(other), self.tests)

    def _rating(self, label: str) -> Estimate:
        if self.reference not in self.rows:
            return Estimate(REFERENCE_RATING + self._ratings.values[self._position(label)])
        board = self.played_by(label) if label in self.newcomers else self
        lead = (board if self.reference in board.rows else self).lead(label, self.reference)
        value, low, high = (REFERENCE_RATING + each for each in (lead.value, lead.low, lead.high))
        return Estimate(value, low, high, math.nan if label == self.reference else lead.p)

    @cached_property
    def _means(self) -> list[np.ndarray]:
        """Return, for each task, the mean merits as (selectors, sizes)."""
        return [finite_mean(each, axis=2).round(TIED_DECIMALS) for each in self._merits]

    def gaps(self, label: str) -> np.ndarray:
        """Return the score less the reference's on each task, as the mean over the sizes."""
        if self.reference not in self.rows:
            return np.full(len(self.tasks), math.nan)
        own, other = self._position(label), self._position(self.reference)
        return np.array([finite_mean(each[own] - each[other]) for each in self._means])

    def _gap(self, label: str) -> Estimate:
        """Return the mean over the tasks, with the error of a jackknife over their sources."""
        gaps = self.gaps(label)
        mean = float(finite_mean(gaps))
        sources = [own for own in self.sources if np.isfinite(gaps[own]).any()]
        if len(sources) < 2:
            return Estimate(mean)
        error = jackknife_error(np.array([finite_mean(gaps[~own]) for own in sources]))
        return with_error(mean, error, len(sources) - 1)

    @cached_property
    def _mean_ranks(self) -> np.ndarray:
        """Return each one's mean rank over the tasks and sizes, among those of the field there."""
        ranks = np.full(self._takes_part.shape, math.nan)
        for row, means, part in zip(ranks, self._means, self._takes_part, strict=True):
            losses = win_rates(means, part).T
            np.fill_diagonal(losses, 0)
            row[part] = 1 + (losses @ self._in_field)[part]
        return finite_mean(ranks, axis=0).round(TIED_DECIMALS)

    @cached_property
    def places(self) -> list[Place]:
        """Return the places, best first."""
        ratings, places = {label: self._rating(label) for label in self.rows}, []
        for at, (label, row) in enumerate(self.rows.items()):
            results = {each: each.result for each in row if each.result}
            cells = [r.at(top) for e, r in results.items() for top in self._sizes(e.task)]
            proportions = [[cell.stability, cell.true_share] for cell in cells if cell]
            stability, true_share = finite_mean(np.reshape(proportions, (-1, 2)), axis=0).tolist()
            places.append(
                Place(
                    label,
                    1 + sum(other.value > ratings[label].value for other in ratings.values()),
                    ratings[label],
                    float(self._mean_ranks[at]),
                    self._gap(label),
                    len(results),
                    sum(each.is_shortened for each in results),
                    stability,
                    true_share,
                    float(np.median([each.seconds for each in results.values()])),
                    row[0].is_new,
                    label not in self.newcomers,
                )
            )
        return sorted(places, key=lambda place: (place.place, place.label))

    def place_of(self, label: str) -> Place | None:
        return next((place for place in self.places if place.label == label), None)

    def ranking(self) -> MeanRanks | None:
        """Return Friedman's and Nemenyi's tests of the selectors that took part in every task.

        Each source is one block, in which the selectors are ordered by their tasks' mean rank.
        """
        if len(self.sources) < FEWEST_FOR_FRIEDMAN:
            return None
        is_whole = np.asarray(self._takes_part.all(axis=0))
        if is_whole.sum() < FEWEST_FOR_FRIEDMAN:
            return None
        means = np.array([finite_mean(each[is_whole], axis=1) for each in self._means])
        means = np.nan_to_num(means, nan=-1e9)
        scores = -np.array([mean_ranks(means[own]) for own in self.sources])
        labels = [label for label, whole in zip(self.rows, is_whole, strict=True) if whole]
        ranks = sorted(zip(labels, map(float, mean_ranks(scores)), strict=True), key=lambda p: p[1])
        distance = critical_difference(len(labels), len(scores))
        return MeanRanks(0, len(scores), dict(ranks), *friedman(scores), distance)


def ranked_entrants(arena: Arena) -> list[Entrant]:
    """Return the entrants of every task on which at least half of the field took part."""
    entrants = [e for e in arena.entrants if (e.result or e.failure) and e not in arena.excused]
    counts = Counter(each.task for each in entrants if each.in_field)
    most = max(counts.values(), default=0)
    return [each for each in entrants if 2 * counts[each.task] >= most]


def overall_board(arena: Arena) -> Board:
    """Return the board of prediction, or that of recovery where no task is scored by prediction."""
    entrants = ranked_entrants(arena)
    predicting = [each for each in entrants if not each.task.trials]
    return Board(OVERALL, predicting or entrants, arena.reference)


def track_boards(arena: Arena) -> list[Board]:
    return _parts(arena.reference, grouped(ranked_entrants(arena), lambda each: each.task.track))


def outcome_boards(whole: Board) -> list[Board]:
    """Return a board for each kind of outcome, over the tasks that are scored by prediction."""
    predicting = (each for each in whole.entrants if not each.task.trials)
    return _parts(whole.reference, grouped(predicting, lambda e: OUTCOME_TITLES[e.task.outcome]))


def _parts(reference: str, parts: dict[str, list[Entrant]]) -> list[Board]:
    boards = (Board(title, same, reference) for title, same in parts.items() if title)
    return [board for board in boards if board.rows]
