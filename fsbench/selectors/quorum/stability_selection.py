"""One outcome's vote. The real outcome and each shuffled one go through the same steps."""

from dataclasses import dataclass

import numpy as np

from fsbench.core.matrices import Matrix
from fsbench.numerics.association import PROXY_CORRELATION
from fsbench.selectors.quorum.forward import Paths

CANDIDATES_A_STEP = 40
CELLS_AT_ONCE = 1 << 23
# A feature may be getting another's votes from this |r|, if that is so many standard errors too.
RIVAL, RIVAL_ERRORS = 0.3, 4
ROUNDING = 1e-5  # of a float32 correlation


@dataclass(frozen=True)
class StabilitySelection:
    """Every array has an entry for each of the candidate `columns`."""

    columns: np.ndarray
    leaders: np.ndarray  # the column that speaks for it: itself, or a near-copy with more votes
    frequencies: np.ndarray  # of selection; a leader's includes the votes for its near-copies
    lost: np.ndarray  # the proportion of the subsamples that voted for a rival in its place
    evidence: np.ndarray  # its mean F statistic

    @property
    def leads(self) -> np.ndarray:
        return (self.leaders == self.columns) & (self.frequencies > 0)

    @property
    def standings(self) -> np.ndarray:
        """Return the leaders' selection frequencies, with equal ones told apart by evidence."""
        return (self.frequencies - 1e-6 / (1 + self.evidence))[self.leads]


def scout(path: Paths, chance: float, patience: int, most: int) -> np.ndarray:
    """Follows a path until `patience` steps in a row have not beaten `chance`. Gives the columns
    that came near being chosen at any step."""
    near, end = [], patience
    while len(path.columns) < min(end, most):
        gains = path.gains()
        count = min(CANDIDATES_A_STEP, gains.size)
        near.append(np.argpartition(-gains[0], count - 1)[:count].copy())
        if path.step(gains)[0] > chance:
            end = len(path.columns) + patience
    return np.unique(near)


def evidence_table(Z: Matrix, Y: np.ndarray, masks: np.ndarray, steps: int) -> np.ndarray:
    """Return, for each subsample and column, its F statistic in the path's last model; 0 outside
    it."""
    cells = len(masks) * max(len(Z) * (steps + Y.shape[1]), Z.shape[1] * Y.shape[1])
    parts = np.array_split(masks, min(cells // CELLS_AT_ONCE + 1, len(masks)))
    return np.vstack([evidence_after(Paths(Z, Y, steps, some), steps) for some in parts])


def evidence_after(paths: Paths, steps: int) -> np.ndarray:
    """Take the steps, and return these paths' rows of that table."""
    for _ in range(steps):
        paths.step(paths.gains())
    # A path that has stopped chooses column -1, which is a spare one.
    table = np.zeros((len(paths.sizes), paths.squares.shape[1] + 1))
    np.put_along_axis(table, np.transpose(paths.columns), paths.evidence(), axis=1)
    return table[:, :-1]


def count_votes(
    columns: np.ndarray, Z: np.ndarray, evidence: np.ndarray, bar: float, copies: float
) -> StabilitySelection:
    """A subsample votes for the columns whose evidence is over the bar. In order of votes, each
    column takes over those of the columns that it correlates with at `copies` or more."""
    votes, leaders, lost = evidence > bar, np.full(len(columns), -1), np.zeros(len(columns))
    frequencies, strength = votes.mean(axis=0), evidence.mean(axis=0)
    voted = np.lexsort((-strength, -frequencies))[: np.count_nonzero(frequencies)]
    unit = Z / np.linalg.norm(Z, axis=0).clip(1e-30)
    rival = np.clip(RIVAL_ERRORS / np.sqrt(len(Z)), RIVAL, PROXY_CORRELATION)
    for leader, r in zip(voted, np.abs(unit[:, voted].T @ unit), strict=True):
        if leaders[leader] < 0:
            leaders[members := (r >= copies - ROUNDING) & (leaders < 0)] = leader
            is_for = votes[:, members].any(axis=1)
            lost[leader] = (votes[:, r >= rival].any(axis=1) & ~is_for).mean()
            frequencies[leader] = is_for.mean()
            strength[leader] = evidence[:, members].max(axis=1).mean()
    return StabilitySelection(
        columns, np.where(leaders < 0, columns, columns[leaders]), frequencies, lost, strength
    )
