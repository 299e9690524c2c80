"""The four baselines of the BFS paper, on BFS's network, batches and decay."""

from functools import partial

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.parameters import Positive
from fsbench.engine.loop import Batches
from fsbench.selectors.bfs.descent import descend
from fsbench.selectors.bfs.front_selector import FrontSelector
from fsbench.selectors.bfs.network import SparseNetworks
from fsbench.selectors.bfs.selector import BFS, Solver, lower_both, units


class BFSInit(BFS):
    """BFS whose networks start in their regions, and are then free to leave them."""

    stays_in_region = False


class MooMTL(FrontSelector):
    """Networks that lower error and sparsity penalty together from random starts, with no regions.

    Each step follows the shortest vector between the gradients of the two objectives, which are
    measured in units of their values at the start.
    """

    solver: Solver = "closed"

    def _train(self, networks: SparseNetworks, regions: np.ndarray, batches: Batches) -> None:
        direction = partial(lower_both, None, units(networks.objectives()), self.solver)
        rates = self._decaying_rates(self.epochs, batches)
        descend(
            networks, direction, batches, rates, self.patience, reads_back=self.solver == "cvxopt"
        )


class SglNN(FrontSelector):
    """Networks with a sparse group lasso penalty, one for each of a range of weights λ.

    The loss is f₁ + λf₂, for `regions` values of λ, log-spaced from `lambda_min` to `lambda_max`.
    """

    lambda_min: Positive = 1e-6
    lambda_max: Positive = 3e-3

    def _lambdas(self) -> np.ndarray:
        """A lone network takes the middle of the range."""
        if self.lambda_min > self.lambda_max:
            raise InputError(
                f"lambda_min is {self.lambda_min:g}, above lambda_max of {self.lambda_max:g}; "
                "lower the one or raise the other."
            )
        if self.regions == 1:
            return np.sqrt([self.lambda_min * self.lambda_max])
        return np.geomspace(self.lambda_min, self.lambda_max, self.regions)

    def _front_details(self) -> dict[str, np.ndarray]:
        return {"lambda": self._lambdas()}

    def _train(self, networks: SparseNetworks, regions: np.ndarray, batches: Batches) -> None:
        mix = networks.numbers(np.ones(len(regions))), networks.numbers(self._lambdas()[regions])
        rates = self._decaying_rates(self.epochs, batches)
        descend(networks, lambda f, gram: mix, batches, rates, self.patience)


class L1NN(SglNN):
    """Networks with an L1 penalty, f₁ + λ‖θ‖₁, one for each of a range of weights λ."""

    grouped = False
