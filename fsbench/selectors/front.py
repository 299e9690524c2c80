"""The base of BFS and its baselines, which train a front of networks and rank by it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fsbench.core.parameters import Count, Positive, Widths
from fsbench.core.seeds import derive_seed
from fsbench.core.splitting import hold_out
from fsbench.engine.loop import Batches, require_finite
from fsbench.engine.sparse_networks import SparseNetworks
from fsbench.engine.stack import CPU_STACK_BYTES, Stack, in_stacks
from fsbench.selectors.front_ranking import Network, rank_front
from fsbench.selectors.problem import Problem, Ranking
from fsbench.selectors.stacked import StackedSelector

VALIDATION_SHARE = 0.2


@dataclass(repr=False, eq=False, kw_only=True)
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
        """What the method adds to `details_`."""
        return {}

    def _decaying_rates(self, epochs: int, batches: Batches) -> np.ndarray:
        """A cosine from the learning rate to zero, which lets unused weights settle near zero."""
        angles = np.linspace(0, np.pi, epochs * batches.per_epoch, endpoint=False)
        return self.learning_rate * (1 + np.cos(angles).reshape(epochs, batches.per_epoch)) / 2

    def predict_proba(self, X: Any) -> np.ndarray:
        """The class probabilities of the network chosen on the validation rows."""
        check_is_fitted(self)
        chosen: Network = self._predict.networks[self.details_["front_chosen"].argmax()]  # type: ignore[union-attr]
        return chosen.probabilities(self._scaler.transform(self._rows(X)))

    def predict(self, X: Any) -> np.ndarray:
        """The classes that the chosen network finds most likely."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _model_bytes(self, n: int, d: int, n_classes: int) -> float:
        weights = sum(a * b for a, b in pairwise((d, *self.hidden, n_classes)))
        return 4 * (8 * weights + 2 * n * (d + sum(self.hidden) + self.epochs))

    def _rank_alike(self, problems: Sequence[Problem]) -> list[Ranking]:
        problems = [_with_validation(problem) for problem in problems]
        # Groups can leave the problems with different numbers of rows.
        alike: dict[tuple[int, int, int], list[tuple[int, int]]] = defaultdict(list)
        for position, problem in enumerate(problems):
            alike[problem.shape] += [(position, region) for region in range(self.regions)]
        fronts: list[list[Network]] = [[] for _ in problems]
        for shape, places in alike.items():
            size = self._model_bytes(*shape)
            if self._device.type == "cpu":  # one at a time: faster, and free of its neighbours
                size = max(size, CPU_STACK_BYTES)
            members = [(problems[position], region) for position, region in places]
            trained = in_stacks(members, self._train_stack, size, self._device)
            for (position, _), network in zip(places, trained, strict=True):
                fronts[position].append(network)
        return [
            rank_front(front, problem, self._front_details(), pool=self.pool)
            for front, problem in zip(fronts, problems, strict=True)
        ]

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


def _with_validation(problem: Problem) -> Problem:
    """Hold out validation rows if there are none. Where no class can spare one, reuse the rows."""
    if problem.validation is not None and len(problem.validation[1]):
        return problem
    X, y = problem.X, problem.y
    kept, held = hold_out(y, problem.groups, VALIDATION_SHARE, problem.seed)
    validation = (X[held], y[held]) if len(held) else (X, y)
    return replace(problem, X=X[kept], y=y[kept], groups=None, validation=validation)
