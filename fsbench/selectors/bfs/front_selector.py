"""The base of BFS and its baselines, which train a front of networks and rank by it."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise, product
from typing import Any, ClassVar

import numpy as np
import torch

from fsbench.core.errors import warn
from fsbench.core.parameters import Count, Positive, Widths
from fsbench.core.seeds import derive_seed
from fsbench.engine.loop import Batches, require_finite
from fsbench.engine.stack import CPU_STACK_BYTES, Stack, in_stacks
from fsbench.selectors.bfs.front_ranking import Network, rank_front
from fsbench.selectors.bfs.network import SparseNetworks
from fsbench.selectors.problem import Problem, Ranking
from fsbench.selectors.stacked import StackedSelector

VALIDATION_PROPORTION = 0.2
LEAST_TRAVEL = 0.05  # about the size of a weight at the start


class FrontSelector(StackedSelector):
    """Trains `regions` networks for each fit. A subclass says how, in `_train`."""

    regions: Count = 20
    hidden: Widths = (100, 200)
    learning_rate: Positive = 0.001
    epochs: Count = 300
    batch_size: Count = 32
    patience: Count | None = None
    pool: bool = True

    grouped: ClassVar[bool] = True  # whether the penalty in training has its group term
    family = "bfs"
    citation = (
        "Issa, Angel and Zehraoui, Biobjective gradient descent for feature selection on high "
        "dimension, low sample size data, PLOS ONE 2024"
    )
    grid: ClassVar[Mapping[str, Sequence[Any]]] = {
        "hidden": [(50,), (100,), (50, 100), (100, 200)],
        "learning_rate": (0.0003, 0.001, 0.003),
        "batch_size": (16, 32, 64),
    }

    def _train(self, networks: SparseNetworks, regions: np.ndarray, batches: Batches) -> None:
        """Train the stack in place. `regions` (M,) holds each network's place in its front."""
        raise NotImplementedError

    def _front_details(self) -> dict[str, np.ndarray]:
        """Return what the method adds to its front."""
        return {}

    def _decaying_rates(self, epochs: int, batches: Batches) -> np.ndarray:
        """Return a cosine from the learning rate to zero, which lets unused weights settle near
        zero."""
        angles = np.linspace(0, np.pi, epochs * batches.per_epoch, endpoint=False)
        return self.learning_rate * (1 + np.cos(angles).reshape(epochs, batches.per_epoch)) / 2

    def _model_bytes(self, n: int, d: int, n_outputs: int) -> float:
        weights = sum(a * b for a, b in pairwise((d, *self.hidden, n_outputs)))
        return 4 * (8 * weights + 2 * n * (d + sum(self.hidden) + self.epochs))

    def _rank_all(self, problems: Sequence[Problem]) -> list[Ranking]:
        return super()._rank_all([each.with_validation(VALIDATION_PROPORTION) for each in problems])

    def _rank_alike(self, problems: Sequence[Problem]) -> list[Ranking]:
        size, R, device = self._model_bytes(*problems[0].shape), self.regions, self._device
        if device.type == "cpu":  # one at a time: faster, and free of its neighbours
            size = max(size, CPU_STACK_BYTES)
        members = list(product(problems, range(R)))
        networks = in_stacks(members, partial(self._train_stack, device), size, device)
        gpu = device if device.type == "cuda" else None
        rank = partial(rank_front, details=self._front_details(), pool=self.pool, gpu=gpu)
        return [rank(networks[i * R : (i + 1) * R], problem) for i, problem in enumerate(problems)]

    def _train_stack(
        self, device: torch.device, members: Sequence[tuple[Problem, int]]
    ) -> list[Network]:
        X, targets = zip(*((problem.X, problem.target) for problem, _ in members), strict=True)
        seeds = [derive_seed(problem.seed, "region", region) for problem, region in members]
        stack = Stack.of(X, targets, seeds, device)
        networks = SparseNetworks(stack, self.hidden, grouped=self.grouped)
        regions = np.array([region for _, region in members])
        batches = Batches(stack, self.batch_size, self.epochs)
        if (travel := self.learning_rate * self.epochs * batches.per_epoch) < LEAST_TRAVEL:
            warn(
                f"learning_rate × steps is {travel:.2g}, so the weights have barely left their "
                "random start and the ranking is little better than chance; raise epochs."
            )
        self._train(networks, regions, batches)
        losses, penalties = networks.loss(), networks.penalty(grouped=True)
        require_finite(losses)
        weights, biases = networks.layers_of(networks.theta.cpu())
        return [
            Network([W[m].numpy() for W in weights], [b[m].numpy() for b in biases], loss, penalty)
            for m, (loss, penalty) in enumerate(
                zip(losses.tolist(), penalties.tolist(), strict=True)
            )
        ]
