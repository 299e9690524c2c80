"""Biobjective Feature Selection, of Issa, Angel and Zehraoui."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self

import numpy as np

from fsbench.core.parameters import NonNegative, Proportion
from fsbench.engine.loop import Batches
from fsbench.selectors.bfs.descent import descend
from fsbench.selectors.bfs.dual import (
    Direction,
    Gram,
    Number,
    Pair,
    either,
    least_norm,
    least_norm_by_qp,
    where,
)
from fsbench.selectors.bfs.front_selector import FrontSelector
from fsbench.selectors.bfs.network import SparseNetworks

Solver = Literal["closed", "cvxopt"]

SOLVERS = {"closed": least_norm, "cvxopt": least_norm_by_qp}
SMALLEST_UNIT = 1e-12
# Below it, the penalty that a region allows is less than Adam's jitter, and nothing is learnt.
LOWEST_ANGLE = np.radians(2)


class BFS(FrontSelector):
    """Networks spread along the trade-off between error and sparsity, one in each region.

    The objectives are the cross-entropy f₁ and the sparse group lasso f₂, measured in units u as
    F = (f₁/u₁, f₂/u₂). The regions are wedges of the quarter plane of F: `equal` ones, or `graded`
    ones that are narrow near the axis of f₁, where accurate sparse networks lie. Each network first
    moves into its region (`enter_region`), for `init_share` of the epochs, and then lowers both
    objectives without leaving it (`lower_both`).

    `normalise` sets u: `start` is the objectives' values at the random start. `paper` and
    `released` take the first step on raw values, and then use the values at its end, or their norm.
    `details_` holds the front, and `predict` uses the network that did best on validation rows.
    """

    init_share: Proportion = 0.2
    normalise: Literal["start", "paper", "released"] = "start"
    margin: NonNegative = 0.0
    solver: Solver = "closed"
    spacing: Literal["graded", "equal"] | None = None  # graded in `start` units, otherwise equal

    revision = 2

    def _train(self, networks: SparseNetworks, regions: np.ndarray, batches: Batches) -> None:
        is_graded = self.spacing == "graded" if self.spacing else self.normalise == "start"
        region = Region.of(networks, regions, self.regions, self.margin, is_graded=is_graded)
        first_epochs = int(round(self.init_share * self.epochs, 9))

        u = units(networks.objectives()) if self.normalise == "start" else (1.0, 1.0)
        rates = np.full((first_epochs, batches.per_epoch), self.learning_rate)
        descend(networks, partial(enter_region, region, u), batches, rates)

        if self.normalise != "start":
            u = units(networks.objectives())
        if self.normalise == "released":
            norm = (u[0] ** 2 + u[1] ** 2) ** 0.5
            u = norm, norm
            region = Region(region.lower, region.upper, self.margin / norm)  # in raw values
        direction = self._second_step(region, u)
        rates = self._decaying_rates(self.epochs - first_epochs, batches)
        descend(
            networks, direction, batches, rates, self.patience, reads_back=self.solver == "cvxopt"
        )

    def _second_step(self, region: "Region", u: Pair) -> Direction:
        return partial(lower_both, region, u, self.solver)


@dataclass(frozen=True)
class Region:
    """Each network's wedge of the quarter plane: z·F ≤ −margin for z = `lower` and `upper`."""

    lower: Pair
    upper: Pair
    margin: Number

    @classmethod
    def of(
        cls,
        networks: SparseNetworks,
        regions: np.ndarray,
        count: int,
        margin: float,
        *,
        is_graded: bool = False,
    ) -> Self:
        """Region k of R lies between the angles kπ/2R and (k + 1)π/2R. Graded edges rise by a
        constant factor instead, from LOWEST_ANGLE."""
        edges = np.arange(count + 1) * np.pi / (2 * count)
        if is_graded:
            edges = np.geomspace(LOWEST_ANGLE, np.pi / 2, count + 1)
        a, b = edges[regions], edges[regions + 1]
        lower = networks.numbers(np.sin(a)), networks.numbers(-np.cos(a))
        upper = networks.numbers(-np.sin(b)), networks.numbers(np.cos(b))
        return cls(lower, upper, margin)

    def violated(self, F: Pair) -> tuple[Number, Pair]:
        """Return whether F lies outside, and the z of the constraint that it then violates."""
        below, above = (z[0] * F[0] + z[1] * F[1] for z in (self.lower, self.upper))
        is_outside = (below > -self.margin) | (above > -self.margin)
        return is_outside, either(below > above, self.lower, self.upper)


def units(f: Pair) -> Pair:
    """Return the objectives' values as units. A perfect fit must not lead to a division by zero."""
    return f[0] + SMALLEST_UNIT, f[1] + SMALLEST_UNIT


def enter_region(region: Region, u: Pair, f: Pair, gram: Callable[[], Gram]) -> Pair:
    """Return step 1: (z₁∇F₁ + z₂∇F₂)/‖F‖ for the violated constraint z, or zero inside the
    region."""
    F = f[0] / u[0], f[1] / u[1]
    is_outside, z = region.violated(F)
    scale = where(is_outside, 1 / ((F[0] ** 2 + F[1] ** 2) ** 0.5 + SMALLEST_UNIT), 0.0)
    return scale * z[0] / u[0], scale * z[1] / u[1]


def lower_both(
    region: Region | None, u: Pair, solver: Solver, f: Pair, gram: Callable[[], Gram]
) -> Pair:
    """Return step 2: the shortest vector in the hull of ∇F₁, ∇F₂ and a violated constraint's
    gradient."""
    z = None
    if region:
        is_outside, z = region.violated((f[0] / u[0], f[1] / u[1]))
        z = either(is_outside, z, (1.0, 0.0))  # ∇F₁ again, which adds nothing to the hull
    alpha = SOLVERS[solver](gram().in_units(u), z)
    return alpha[0] / u[0], alpha[1] / u[1]
