"""From a front of trained networks to their scores, one chosen network and a ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from fsbench.engine.heads import head_for
from fsbench.engine.stack import in_stacks, stack_arrays
from fsbench.outcomes.target import Target
from fsbench.selectors.bfs.front import VALIDATION, Front, as_details
from fsbench.selectors.problem import Problem, Ranking

NEGLIGIBLE_WEIGHT = 1e-5


@dataclass(frozen=True)
class Network:
    """A trained ReLU network, with its objectives f₁ and f₂ on the training rows."""

    weights: Sequence[np.ndarray]  # (in, out)
    biases: Sequence[np.ndarray]  # (1, out)
    loss: float
    penalty: float

    def outputs(self, X: np.ndarray) -> np.ndarray:
        """Return the outputs (n, C) in float64, so that a row's answer is the same in any
        company."""
        sums = np.asarray(X, dtype=np.float64) @ self.weights[0] + self.biases[0]
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            sums = np.maximum(sums, 0) @ weight + bias
        return sums

    def importances(self) -> np.ndarray:
        """Return the L1 norm of each feature's outgoing weights."""
        return np.abs(self.weights[0]).sum(axis=1)

    def s_score(self) -> float:
        """Return the proportion of the weights and biases that are negligible."""
        parts = [*self.weights, *self.biases]
        negligible = sum(np.count_nonzero(np.abs(part) < NEGLIGIBLE_WEIGHT) for part in parts)
        return float(negligible / sum(part.size for part in parts))


@dataclass(frozen=True)
class Networks:
    """Maps scaled rows (n, d) to every network's scores (networks, n, outputs).

    The weights are kept on the host. With a `gpu`, they go there in stacks to score the rows.
    """

    networks: Sequence[Network]
    target: Target  # of the training rows
    gpu: torch.device | None = None

    def scores(self, network: int, X: np.ndarray) -> np.ndarray:
        """Return one network's scores, computed on the host."""
        return self._decoded(self.networks[network].outputs(X))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if self.gpu is None:
            X = np.asarray(X, dtype=np.float64)
            return np.stack([self.scores(network, X) for network in range(len(self.networks))])
        floats = sum(2 * W.size + len(X) * W.shape[1] for W in self.networks[0].weights)
        outputs = in_stacks(self.networks, partial(_outputs_on, self.gpu, X), 8 * floats, self.gpu)
        return self._decoded(np.stack(outputs))

    def _decoded(self, outputs: np.ndarray) -> np.ndarray:
        return head_for(self.target.outcome).decode(outputs, self.target.values)

    def metrics(self, X: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
        scored = [self.target.outcome.measure(y, scores) for scores in self(X)]
        return {name: np.array([scores[name] for scores in scored]) for name in scored[0]}

    def test_details(self, X: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
        return as_details(self.metrics(X, y))


def _outputs_on(gpu: torch.device, X: np.ndarray, networks: Sequence[Network]) -> list[np.ndarray]:
    """Return each network's `outputs`, computed as one stack and likewise in float64."""
    sums = stack_arrays([X], gpu).double().expand(len(networks), -1, -1)
    for layer in range(len(networks[0].weights)):
        W = stack_arrays([each.weights[layer] for each in networks], gpu).double()
        bias = stack_arrays([each.biases[layer] for each in networks], gpu).double()
        sums = torch.baddbmm(bias, sums.relu_() if layer else sums, W)
    return list(sums.cpu().numpy())


def rank_front(
    networks: Sequence[Network],
    problem: Problem,
    details: Mapping[str, np.ndarray],
    *,
    pool: bool,
    gpu: torch.device | None = None,
) -> Ranking:
    """Choose the most accurate network on the validation rows, with ties going to the sparser.

    The scores add up importances, each network's scaled to a total of 1. With `pool` they cover
    every network at least halfway from chance to the best, since one very sparse network cannot
    rank the features that it has zeroed.
    """
    assert problem.validation is not None
    (X, y), trained = problem.validation, Networks(networks, problem.target, gpu)
    metrics = trained.metrics(X, y)
    objectives = np.array([(network.loss, network.penalty) for network in networks])
    s_scores = np.array([network.s_score() for network in networks])
    importances = np.stack([network.importances() for network in networks])

    outcome, regions = problem.outcome, np.arange(len(networks))
    metric = outcome.metrics[0].name
    hits = outcome.as_counts(np.nan_to_num(metrics[metric]), len(y))  # so that halfway is exact
    chance = outcome.as_counts(
        np.nan_to_num(outcome.score(metric, y, outcome.chance_prediction(y))), len(y)
    )
    is_chosen = regions == np.lexsort((objectives[:, 1], -s_scores, -hits))[0]
    is_good = 2 * hits >= chance + hits.max()
    pooled = importances[is_chosen | (is_good & pool)].astype(np.float64)
    totals = pooled.sum(axis=1, keepdims=True)
    more = {VALIDATION + name: values for name, values in metrics.items()} | {**details}
    pareto, (losses, penalties) = is_pareto_optimal(objectives), objectives.T
    front = Front(regions, losses, penalties, s_scores, pareto, is_chosen, importances, more)
    scores = (pooled / np.where(totals > 0, totals, 1)).sum(axis=0)
    return Ranking(scores, details=front.details(), predict=trained)


def is_pareto_optimal(objectives: np.ndarray) -> np.ndarray:
    """Return, for each row, whether no other is as low in every column and lower in one."""
    own, other = objectives[:, None], objectives[None]
    beaten_by = np.all(other <= own, axis=2) & np.any(other < own, axis=2)
    return np.count_nonzero(beaten_by, axis=1) == 0
