"""The base of BFS and its baselines, which train a front of networks and rank by it."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise, product
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fsbench.core.parameters import Count, Positive, Widths
from fsbench.core.seeds import derive_seed
from fsbench.engine.loop import Batches, require_finite
from fsbench.engine.stack import CPU_STACK_BYTES, Stack, in_stacks
from fsbench.selectors.bfs.front import Front
from fsbench.selectors.bfs.front_ranking import Network, rank_front
from fsbench.selectors.bfs.network import SparseNetworks
from fsbench.selectors.problem import Problem, Ranking
from fsbench.selectors.stacked import StackedSelector

VALIDATION_SHARE = 0.2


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
        """What the method adds to its front."""
        return {}

    def _decaying_rates(self, epochs: int, batches: Batches) -> np.ndarray:
        """A cosine from the learning rate to zero, which lets unused weights settle near zero."""
        angles = np.linspace(0, np.pi, epochs * batches.per_epoch, endpoint=False)
        return self.learning_rate * (1 + np.cos(angles).reshape(epochs, batches.per_epoch)) / 2

    def predict_proba(self, X: Any) -> np.ndarray:
        """The class probabilities of the network chosen on the validation rows."""
        check_is_fitted(self)
        front: Any = Front.of(self.details_)
        chosen: Network = self._predict.networks[front.chosen.argmax()]
        return chosen.probabilities(self._scaler.transform(self._rows(X)))

    def predict(self, X: Any) -> np.ndarray:
        """The classes that the chosen network finds most likely."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _model_bytes(self, n: int, d: int, n_classes: int) -> float:
        weights = sum(a * b for a, b in pairwise((d, *self.hidden, n_classes)))
        return 4 * (8 * weights + 2 * n * (d + sum(self.hidden) + self.epochs))

    def _rank_all(self, problems: Sequence[Problem]) -> list[Ranking]:
        return super()._rank_all([each.with_validation(VALIDATION_SHARE) for each in problems])

    def _rank_alike(self, problems: Sequence[Problem]) -> list[Ranking]:
        size, R = self._model_bytes(*problems[0].shape), self.regions
        if self._device.type == "cpu":  # one at a time: faster, and free of its neighbours
            size = max(size, CPU_STACK_BYTES)
        members = list(product(problems, range(R)))
        networks = in_stacks(members, self._train_stack, size, self._device)
        rank = partial(rank_front, details=self._front_details(), pool=self.pool)
        return [rank(networks[i * R : (i + 1) * R], problem) for i, problem in enumerate(problems)]

    def _train_stack(self, members: Sequence[tuple[Problem, int]]) -> list[Network]:
        X, y = [problem.X for problem, _ in members], [problem.y for problem, _ in members]
        seeds = [derive_seed(problem.seed, "region", region) for problem, region in members]
        stack = Stack.of(X, y, members[0][0].n_classes, seeds, self._device)
        networks = SparseNetworks(stack, self.hidden, grouped=self.grouped)
        regions = np.array([region for _, region in members])
        self._train(networks, regions, Batches(stack, self.batch_size, self.epochs))
        losses, penalties = networks.loss(), networks.penalty(grouped=True)
        require_finite(losses)
        weights, biases = networks.layers_of(networks.theta.cpu())
        return [
            Network([W[m].numpy() for W in weights], [b[m].numpy() for b in biases], loss, penalty)
            for m, (loss, penalty) in enumerate(
                zip(losses.tolist(), penalties.tolist(), strict=True)
            )
        ]
