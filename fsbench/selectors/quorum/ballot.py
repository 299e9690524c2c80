"""One outcome's vote. The real outcome and each shuffled one go through the same steps."""

from dataclasses import dataclass

import numpy as np

from fsbench.core.matrices import Matrix, dense
from fsbench.selectors.quorum.forward import Paths

CANDIDATES_A_STEP = 100
CELLS_AT_ONCE = 1 << 23


@dataclass(frozen=True)
class Ballot:
    """Every array has an entry for each of the candidate `columns`."""

    columns: np.ndarray
    leaders: np.ndarray  # the column that speaks for it: itself, or a near-copy with more votes
    shares: np.ndarray  # a leader's includes the votes for its near-copies
    evidence: np.ndarray  # its mean F statistic, which orders equal shares

    @property
    def leads(self) -> np.ndarray:
        return (self.leaders == self.columns) & (self.shares > 0)


def scout(
    X: Matrix, Y: np.ndarray, chance: float, patience: int, most: int
) -> tuple[np.ndarray, int]:
    """One path on all rows, which ends `patience` steps after the last to beat `chance`. Gives the
    columns that came near being chosen at any step, and the number of steps."""
    path, is_near, end = Paths(X, Y), np.zeros(X.shape[1], bool), patience
    while len(path.columns) < min(end, most):
        gains = path.gains()
        is_near[
            np.argpartition(-gains[0], min(CANDIDATES_A_STEP, len(is_near)) - 1)[:CANDIDATES_A_STEP]
        ] = True
        if path.step(gains)[0] > chance:
            end = len(path.columns) + patience
    return np.flatnonzero(is_near), len(path.columns)


def evidence_table(Z: np.ndarray, Y: np.ndarray, masks: np.ndarray, steps: int) -> np.ndarray:
    """For each subsample and column, its F statistic in the path's last model; 0 outside it."""
    cells = len(masks) * max(len(Z) * (steps + Y.shape[1]), Z.shape[1] * Y.shape[1])
    tables = []
    for some in np.array_split(masks, min(cells // CELLS_AT_ONCE + 1, len(masks))):
        paths, table = Paths(Z, Y, some), np.zeros((len(some), Z.shape[1] + 1))
        for _ in range(steps):
            paths.step(paths.gains())
        np.put_along_axis(table, np.transpose(paths.columns), paths.evidence(), axis=1)
        tables.append(table[:, :-1])
    return np.vstack(tables)


def count_votes(
    columns: np.ndarray, Z: np.ndarray, evidence: np.ndarray, bar: float, copies: float
) -> Ballot:
    """A subsample votes for the columns whose evidence is over the bar. In order of votes, each
    column takes those of the columns that it correlates with at `copies` or more."""
    votes, leaders = evidence > bar, np.full(len(columns), -1)
    shares, strength = votes.mean(axis=0), evidence.mean(axis=0)
    voted = np.lexsort((-strength, -shares))[: np.count_nonzero(shares)]
    unit = Z / np.linalg.norm(Z, axis=0).clip(1e-30)
    is_close = np.abs(unit[:, voted].T @ unit) >= copies - 1e-5
    for place in np.flatnonzero(is_close.sum(axis=1) > 1):
        if leaders[leader := voted[place]] < 0:
            leaders[members := is_close[place] & (leaders < 0)] = leader
            shares[leader] = votes[:, members].any(axis=1).mean()
            strength[leader] = evidence[:, members].max(axis=1).mean()
    return Ballot(columns, np.where(leaders < 0, columns, columns[leaders]), shares, strength)


def candidates(X: Matrix, columns: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(dense(X[:, columns]))
