"""Votes of subsamples, calibrated against shuffled outcomes."""

from typing import Annotated

import numpy as np
from pydantic import Field

from fsbench.core.parameters import Count
from fsbench.core.seeds import generator
from fsbench.prepare.implicit import without
from fsbench.prepare.scaling import covariate_basis, orthonormal
from fsbench.protocols.permutation import swap_units
from fsbench.selectors.base import Selector
from fsbench.selectors.problem import Problem, Ranking
from fsbench.selectors.quorum.ballot import Ballot, candidates, count_votes, evidence_table, scout
from fsbench.selectors.quorum.forward import Paths

Fraction = Annotated[float, Field(gt=0, lt=1)]

UNITS_FOR_A_STEP = 3


class Quorum(Selector):
    """Forward selection on subsamples, with a false-discovery rate calibrated by shuffling.

    Without `k` it keeps the features whose q-value is at most `fdr`, which may be none.
    """

    fdr: Fraction = 0.1
    subsamples: Count = 60
    shuffles: Count = 20
    rows: Fraction = 0.7
    patience: Count = 12
    max_steps: Count = 100
    copies: Annotated[float, Field(gt=0, le=1)] = 0.95

    family = "quorum"
    takes_sparse = uses_covariates = has_own_set = True

    @property
    def q_values_(self) -> np.ndarray:
        return self.details_["q_value"]

    def _rank(self, problem: Problem) -> Ranking:
        (X, Y), d = problem.adjusted(), problem.X.shape[1]
        Y, rng = orthonormal(Y), generator(problem.seed, "quorum")
        if not Y.shape[1]:
            Y = np.zeros((len(Y), 1))
        outcomes = [Y, *(_shuffled(Y, problem, rng) for _ in range(self.shuffles))]
        masks, units = _subsamples(problem, self.subsamples, self.rows, rng)
        firsts = (Paths(X, each) for each in outcomes[1:])
        chance = float(np.median([path.step(path.gains()) for path in firsts]))
        most = max(min(self.max_steps, d, units // UNITS_FOR_A_STEP), 1)

        def ballot(outcome: np.ndarray) -> Ballot:
            columns, steps = scout(X, outcome, chance, self.patience, most)
            Z = candidates(X, columns := rng.permutation(columns))
            evidence = evidence_table(Z, outcome, masks, steps)
            return count_votes(columns, Z, evidence, 0.5 * chance, self.copies)

        real, *nulls = map(ballot, outcomes)
        share, leader, q_value = np.zeros(d), np.arange(d), np.ones(d)
        share[real.columns], leader[real.columns] = real.shares, real.leaders
        q_value[real.columns[real.leads]] = q_values(real, nulls)
        marginal = Paths(X, Y).gains()[0]
        tiebreak = -1 / (1 + marginal.astype(float))
        tiebreak[real.columns] = np.where(real.shares > 0, real.evidence, tiebreak[real.columns])
        support = np.flatnonzero(q_value <= self.fdr)
        details = {"q_value": q_value, "support": support, "share": share, "leader": leader}
        return Ranking(share, tiebreak, details)


def q_values(real: Ballot, nulls: list[Ballot]) -> np.ndarray:
    def standing(ballot: Ballot) -> np.ndarray:
        return (ballot.shares - 1e-6 / (1 + ballot.evidence))[ballot.leads]

    scores, by_chance = standing(real), np.concatenate(list(map(standing, nulls)))
    false = (1 + (by_chance >= scores[:, None]).sum(axis=1)) / (1 + len(nulls))
    rates = false / (scores >= scores[:, None]).sum(axis=1)
    return np.where(scores <= scores[:, None], rates, 1).min(axis=1, initial=1)


def _shuffled(Y: np.ndarray, problem: Problem, rng: np.random.Generator) -> np.ndarray:
    Y = Y[swap_units(problem.groups, np.zeros(len(Y), int), rng)]
    Y = Y - Y.mean(axis=0)
    return Y if problem.covariates is None else without(Y, covariate_basis(problem.covariates))


def _subsamples(
    problem: Problem, count: int, share: float, rng: np.random.Generator
) -> tuple[np.ndarray, int]:
    """Masks (count, n) that keep groups whole, and the number of rows or groups in each."""
    groups = np.arange(len(problem.y)) if problem.groups is None else problem.groups
    names, unit = np.unique(groups, return_inverse=True)
    size = max(round(share * len(names)), 1)
    places = rng.permuted(np.tile(np.arange(len(names)), (count, 1)), axis=1)
    return np.ascontiguousarray(places[:, unit] < size, np.float32), size
