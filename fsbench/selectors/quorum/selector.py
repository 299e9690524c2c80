"""Votes of subsamples, calibrated against shuffled outcomes."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from fsbench.core.matrices import Matrix, dense
from fsbench.core.parameters import Count, NonNegative
from fsbench.core.seeds import generator
from fsbench.numerics.association import NEAR_COPY
from fsbench.numerics.implicit import column_squares, without
from fsbench.numerics.scaling import covariate_basis, orthonormal
from fsbench.outcomes.shuffling import swap_units
from fsbench.selectors.base import Selector
from fsbench.selectors.problem import Problem, Ranking
from fsbench.selectors.quorum.calibration import q_values
from fsbench.selectors.quorum.forward import Paths
from fsbench.selectors.quorum.stability_selection import (
    StabilitySelection,
    count_votes,
    evidence_after,
    evidence_table,
    scout,
)
from fsbench.selectors.quorum.tall import Subsamples, is_tall

Fraction = Annotated[float, Field(gt=0, lt=1)]

UNITS_FOR_A_STEP = 3
EXPLAINED = 1e-6  # the covariates leave this fraction of a sum of squares only by rounding


class QuorumSelector(Selector):
    """Forward selection on subsamples, with a false-discovery rate calibrated by shuffling.

    A path of forward selection on all rows finds the candidates and the number of steps. Then each
    subsample takes that many steps, and votes for the features whose F statistic, given the others
    that it chose, is `bar` times what chance gives a first step. A feature's score is its selection
    frequency, with the votes for its near-copies. The same is done for shuffled outcomes.
    """

    fdr: Fraction = 0.1
    subsamples: Count = 60
    shuffles: Count = 20
    rows: Fraction = 0.7
    patience: Count = 10
    max_steps: Count = 100
    bar: NonNegative = 1.5
    copies: Annotated[float, Field(gt=0, le=1)] = NEAR_COPY

    revision = 3
    family = "quorum"
    takes_sparse = uses_covariates = has_own_set = True

    def _rank(self, problem: Problem) -> Ranking:
        (X, Y, squares), d = _adjusted(problem), problem.X.shape[1]
        rng = generator(problem.seed, "quorum")
        shuffled = list(_shuffles(Y, problem, self.shuffles, rng))
        masks, units = _subsamples(problem, self.subsamples, self.rows, rng)
        most = max(min(self.max_steps, d, units // UNITS_FOR_A_STEP), 1)
        firsts = (Paths(X, each, 1, squares=squares) for each in shuffled)
        chance = float(np.median([path.step(path.gains()) for path in firsts]))
        tall = Subsamples(dense(X) * np.isfinite(squares), masks) if is_tall(*X.shape) else None

        def stability(outcome: np.ndarray) -> StabilitySelection:
            path = Paths(X, outcome, most, squares=squares)
            # Shuffled, so that exact copies do not win in column order.
            columns = rng.permutation(scout(path, chance, self.patience, most))
            Z = np.ascontiguousarray(dense(X[:, columns])) * np.isfinite(squares[columns])
            if tall:
                evidence = evidence_after(tall.paths(columns, outcome), len(path.columns))
            else:
                evidence = evidence_table(Z, outcome, masks, len(path.columns))
            return count_votes(columns, Z, evidence, self.bar * chance, self.copies)

        real = stability(Y)
        frequency, leader, q_value = np.zeros(d), np.arange(d), np.ones(d)
        frequency[real.columns], leader[real.columns] = real.frequencies, real.leaders
        q_value[real.columns[real.leads]] = q_values(real, list(map(stability, shuffled)))
        alone = Paths(X, Y, 0, squares=squares).gains()[0]
        tiebreak = -1 / (1 + alone.astype(float))
        voted = real.frequencies > 0
        tiebreak[real.columns[voted]] = real.evidence[voted]
        support = np.flatnonzero(q_value <= self.fdr)
        details = {"q_value": q_value, "support": support, "share": frequency, "leader": leader}
        return Ranking(frequency, tiebreak, details)


def _adjusted(problem: Problem) -> tuple[Matrix, np.ndarray, np.ndarray]:
    """Return the features, a basis of the outcome's residuals, and the features' sums of
    squares, which are infinite where the covariates leave nothing. The basis weighs all classes
    alike."""
    X, residuals = problem.adjusted()
    squares = column_squares(X)
    is_spent = squares <= EXPLAINED * column_squares(problem.X)
    whole = np.square(problem.target.residuals()).sum()
    is_explained = np.square(residuals).sum() <= EXPLAINED * whole
    Y = np.zeros((len(X), 1)) if is_explained else orthonormal(residuals)
    return X, Y, np.where(is_spent | problem.scaler.is_constant, np.inf, squares)


def _shuffles(
    Y: np.ndarray, problem: Problem, count: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Groups swap whole, and within their site. What is shuffled is what the covariates leave,
    and it is adjusted again (Freedman and Lane, 1983)."""
    basis = np.full((len(Y), 1), len(Y) ** -0.5)
    if problem.covariates is not None:
        basis = np.hstack([basis, covariate_basis(problem.covariates)])
    strata = np.zeros(len(Y), int) if problem.sites is None else problem.sites
    for _ in range(count):
        yield without(Y[swap_units(problem.groups, strata, rng)], basis)


def _subsamples(
    problem: Problem, count: int, proportion: float, rng: np.random.Generator
) -> tuple[np.ndarray, int]:
    """Return masks (count, n) that keep groups whole, and the number of rows or groups in each."""
    groups = np.arange(len(problem.y)) if problem.groups is None else problem.groups
    names, unit = np.unique(groups, return_inverse=True)
    size = max(round(proportion * len(names)), 1)
    places = rng.permuted(np.tile(np.arange(len(names)), (count, 1)), axis=1)
    return np.ascontiguousarray(places[:, unit] < size, np.float32), size
