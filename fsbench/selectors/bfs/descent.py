"""Training SparseNetworks with Adam, along a mix of the two gradients that each step chooses."""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from fsbench.engine.loop import Batches, Curve, Loop, Schedule, require_finite
from fsbench.engine.optimisers import Adam
from fsbench.engine.stopping import Kept, Patience
from fsbench.selectors.bfs.dual import Direction, Gram
from fsbench.selectors.bfs.network import SparseNetworks

EPSILON = 1e-7
EPOCHS_BETWEEN_CHECKS = 10  # on a GPU, where asking whether all have stopped means waiting


class Steps(Protocol):
    def epoch(self, batches: Batches) -> Tensor:
        """Step on every batch, and return the means of f₁ and f₂ over the batches, (M, 2)."""


def descend(
    networks: SparseNetworks,
    direction: Direction,
    batches: Batches,
    rates: np.ndarray,
    patience: int | None = None,
    *,
    reads_back: bool = False,
) -> None:
    """Train with a fresh optimiser. `rates` (epochs, batches) holds each step's learning rate.

    A direction that `reads_back` values from the device cannot run in a CUDA graph.
    """
    if not len(rates):
        return
    steps = _steps_for(networks, direction, rates.ravel())
    curve = Curve(networks.stack, len(rates))
    highest = networks.stack.zeros(2) + torch.inf
    stopping = Kept([networks.theta], Patience(highest, patience)) if patience else None

    def epoch() -> None:
        objectives = steps.epoch(batches)
        curve.record(objectives[:, 0])
        if stopping:
            stopping.observe(objectives)

    loop = Loop(epoch, networks.theta.device)
    between_checks = 1 if networks.theta.is_cpu else EPOCHS_BETWEEN_CHECKS
    for done in range(1, len(rates) + 1):
        if reads_back:
            epoch()
        else:
            loop.run(1)
        if stopping and done % between_checks == 0 and not stopping.is_running.any():
            break
    if stopping:
        stopping.restore()
    require_finite(networks.theta)


def _steps_for(networks: SparseNetworks, direction: Direction, rates: np.ndarray) -> Steps:
    if networks.is_lone:
        from fsbench.selectors.bfs.fused_steps import FusedSteps

        return FusedSteps(networks, direction, rates, EPSILON)
    return StackedSteps(networks, direction, rates)


class StackedSteps:
    """The step for a whole stack, in torch operations that a CUDA graph can hold."""

    def __init__(self, networks: SparseNetworks, direction: Direction, rates: np.ndarray) -> None:
        self.networks, self.direction = networks, direction
        self.rates = Schedule(networks.theta.new_tensor(rates))
        self.penalty_grad = torch.zeros_like(networks.theta)
        self.adam = Adam([networks.theta], [networks.loss_grad], 0.0, epsilon=EPSILON)

    def epoch(self, batches: Batches) -> Tensor:
        X, Y = self.networks.stack.X, self.networks.Y
        return torch.stack([self._step(x, y) for x, y in batches.epoch(X, Y)]).mean(dim=0)

    def _step(self, x: Tensor, Y: Tensor) -> Tensor:
        networks, head = self.networks, self.networks.stack.head
        logits = networks.mlp.forward(x)
        f1, f2 = head.loss(logits, Y), networks.penalty(networks.grouped, self.penalty_grad)
        networks.mlp.backward(head.grad(logits, Y))
        w1, w2 = self.direction((f1.double(), f2.double()), self._gram)
        networks.loss_grad.mul_(_column(w1)).addcmul_(self.penalty_grad, _column(w2))
        self.adam.learning_rate.copy_(self.rates.next())
        self.adam.step()
        return torch.stack([f1, f2], dim=1)

    def _gram(self) -> Gram:
        # Sums, not matrix products, which TF32 would round.
        g1, g2 = self.networks.loss_grad, self.penalty_grad
        return Gram(*((a * b).sum(dim=1).double() for a, b in ((g1, g1), (g1, g2), (g2, g2))))


def _column(weights: Tensor) -> Tensor:
    return weights.float()[:, None]
