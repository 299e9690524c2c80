"""LassoNet: a lasso path for a network with a skip layer."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from fsbench.core.errors import warn
from fsbench.core.parameters import Count, NonNegative, Positive, Widths
from fsbench.engine.loop import Batches, Diverged, Epochs
from fsbench.engine.optimisers import Adam, momentum_step
from fsbench.engine.stack import Stack
from fsbench.engine.stopping import Kept, Patience, run_until_stopped
from fsbench.selectors.lassonet.network import SkipNetwork
from fsbench.selectors.problem import Problem, Ranking
from fsbench.selectors.stacked import StackedSelector, held_out

FEWEST_ROWS_TO_HOLD_OUT, PROPORTION_HELD_OUT = 500, 0.1
SHUFFLES_KEPT = 256  # a path has no set length, so its batches go round
START_MARGIN = 0.1
LEAST_PROGRESS = 0.99
RATE_CUTS = (3, 9, 27)


class LassoNet(StackedSelector):
    """Network that may use a feature only while a penalised linear skip layer uses it too.

        min  cross-entropy(x θ + MLP(x)) + λ Σ_j ‖θ_j‖₂  subject to  ‖W_j‖∞ ≤ hierarchy · ‖θ_j‖₂

    W is the MLP's first layer. Adam trains a dense network at λ = 0. Then SGD with momentum follows
    a path on which λ grows by `path_multiplier`, with a proximal step after each update. The score
    of feature j is the first λ that ends with θ_j = 0, and ‖θ_j‖₂ at the λ before orders the ties.
    Each stage stops early on the validation rows; without any, on a tenth of the rows, or on the
    training loss if there are under 500. `details_` holds the path's `penalties` and `alive`.
    """

    hidden: Widths | None = None
    hierarchy: NonNegative = 10.0
    path_multiplier: Annotated[float, Field(gt=1, allow_inf_nan=False)] = 1.02
    start_penalty: Positive | None = None
    learning_rate: Positive = 0.001
    epochs: Count | None = None
    patience: Count | None = None
    path_learning_rate: Positive | None = None
    path_epochs: Count | None = None
    path_patience: Count | None = None
    batch_size: Count = 256

    family = "lassonet"
    citation = (
        "Lemhadri, Ruan, Abraham and Tibshirani, LassoNet: A Neural Network with Feature Sparsity "
        "(2021)"
    )
    grid: ClassVar = {"hidden": [(50,), (100,), (200,)], "hierarchy": (1.0, 10.0, 100.0)}

    def _shape_rules(self, n: int, d: int, n_outputs: int) -> dict[str, Any]:
        batches = math.ceil(n / self.batch_size)
        return {
            "hidden": (32,) if d > 2 * n else (100,),
            # The training loss of few rows never stops falling, so patience cannot end the stage.
            "epochs": 100 if d > 2 * n else 1000,
            # At the authors' 0.001 the network lags behind λ, but many inputs need it for safety.
            "path_learning_rate": 0.01 if d <= 2000 else 0.001,
            # The authors' 100, 100 and 10 epochs, but fewer where an epoch has many steps.
            "patience": min(100, math.ceil(200 / batches)),
            "path_epochs": min(100, math.ceil(125 / batches)),
            "path_patience": min(10, math.ceil(50 / batches)),
        }

    def _model_bytes(self, n: int, d: int, n_outputs: int) -> float:
        assert self.hidden
        width = self.hidden[0] + n_outputs
        return 4 * (10 * d * width + 2 * n * d + 4 * min(n, self.batch_size) * sum(self.hidden))

    def _rank_all(self, problems: Sequence[Problem]) -> list[Ranking]:
        """Where the default rate diverges, as a regression on correlated features can, the path is
        followed again at a third of it. Each problem's rate is its own, whatever its neighbours."""
        try:
            return super()._rank_all(list(map(_with_rows_to_stop_on, problems)))
        except Diverged:
            if self.path_learning_rate:
                raise
        if len(problems) > 1:
            return [self._rank_all([problem])[0] for problem in problems]
        rate = self._rules(problems[0])["path_learning_rate"]
        for cut in RATE_CUTS[:-1]:
            with suppress(Diverged):
                return replace(self, path_learning_rate=rate / cut)._rank_all(problems)
        return replace(self, path_learning_rate=rate / RATE_CUTS[-1])._rank_all(problems)

    def _rank_stack(self, stack: Stack, problems: Sequence[Problem]) -> list[Ranking]:
        assert self.hidden
        net, held = SkipNetwork(stack, self.hidden, self.hierarchy), held_out(stack, problems)
        start = net.masses().cpu().numpy()
        self._train_dense(net, stack, held)
        first, deaths, last_norms = self._follow_path(net, stack, held)
        rankings = []
        for penalty, death, norms, masses in zip(first, deaths, last_norms, start, strict=True):
            penalties = penalty * self.path_multiplier ** np.arange(death.max() + 1)
            alive = len(death) - np.bincount(death).cumsum()
            details = {"penalties": penalties, "alive": alive}
            rankings.append(Ranking(penalties[death], tiebreak=norms, details=details))
            _warn_if_untrained(death, norms, masses)
        return rankings

    def _train_dense(self, net: SkipNetwork, stack: Stack, held: tuple[Tensor, Tensor]) -> None:
        """Leave each model with the weights at which its own patience ran out."""
        assert self.epochs and self.patience  # noqa: PT018
        batches, Y = Batches(stack, self.batch_size, self.epochs), stack.targets()
        optimiser, zero = Adam(net.params, net.grads, self.learning_rate), stack.zeros()
        loss = _loss(net, held)
        kept = Kept(net.params, Patience(loss, self.patience, self.epochs, LEAST_PROGRESS))

        def step(x: Tensor, y: Tensor) -> None:
            net.backward(x, y)
            optimiser.step()
            net.shrink(zero)

        def end(_: None) -> None:
            kept.observe(loss.copy_(_loss(net, held)))

        run_until_stopped(Epochs(batches, (stack.X, Y), step, end), kept.is_running, loss)
        kept.restore()

    def _follow_path(
        self, net: SkipNetwork, stack: Stack, held: tuple[Tensor, Tensor]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each model's first λ, and for each feature the stage it died in and its norm
        before.

        Each model moves to its next λ when its own patience runs out.
        """
        assert self.path_learning_rate and self.path_epochs and self.path_patience  # noqa: PT018
        batches, Y = Batches(stack, self.batch_size, SHUFFLES_KEPT), stack.targets()
        rate = self.path_learning_rate
        descend = momentum_step(net.params, net.grads, rate)
        first = self._first_penalty(net, batches.per_epoch)
        penalty = first.clone()
        last_norms, loss = net.skip_norms(), _loss(net, held)
        is_alive = torch.ones_like(last_norms, dtype=torch.bool)
        deaths, is_running = torch.zeros_like(is_alive, dtype=torch.long), is_alive.any(dim=1)
        objective = loss + penalty * last_norms.sum(dim=1)
        patience = Patience(objective, self.path_patience, self.path_epochs, LEAST_PROGRESS)

        def step(x: Tensor, y: Tensor) -> None:
            net.backward(x, y)
            descend()
            net.shrink(penalty * rate)

        def end(_: None) -> None:
            norms = net.skip_norms()
            loss.copy_(_loss(net, held))
            ends = patience.has_run_out(loss + penalty * norms.sum(dim=1)) & is_running
            survives = ends[:, None] & is_alive & (norms > 0)
            torch.where(ends[:, None], survives, is_alive, out=is_alive)
            torch.where(survives, norms, last_norms, out=last_norms)
            deaths.add_(survives)
            torch.any(is_alive, dim=1, out=is_running)
            torch.where(ends, penalty * self.path_multiplier, penalty, out=penalty)
            patience.restart(ends, loss + penalty * norms.sum(dim=1))

        run_until_stopped(Epochs(batches, (stack.X, Y), step, end), is_running, loss)
        return first.cpu().numpy(), deaths.cpu().numpy(), last_norms.cpu().numpy()

    def _first_penalty(self, net: SkipNetwork, steps_per_epoch: int) -> Tensor:
        """Return a tenth of the λ by which the shortest path's proximal steps could kill any
        feature."""
        assert self.path_learning_rate and self.path_epochs and self.path_patience  # noqa: PT018
        masses = net.masses()
        if self.start_penalty:
            return masses.new_full(masses.shape[:1], self.start_penalty)
        steps = min(self.path_patience, self.path_epochs) * steps_per_epoch
        reach = self.path_learning_rate * steps / (1 - 1 / self.path_multiplier)
        return (START_MARGIN * masses.amin(dim=1) / reach).clamp_(min=1e-6)


def _with_rows_to_stop_on(problem: Problem) -> Problem:
    has_enough = len(problem.y) >= FEWEST_ROWS_TO_HOLD_OUT
    return problem.with_validation(PROPORTION_HELD_OUT) if has_enough else problem


def _loss(net: SkipNetwork, held: tuple[Tensor, Tensor]) -> Tensor:
    return net.head.loss(net.forward(held[0]), held[1])


def _warn_if_untrained(deaths: np.ndarray, norms: np.ndarray, start: np.ndarray) -> None:
    d = len(deaths)
    if d > 1 and np.mean(deaths == 0) > 0.5:
        warn("Most features died at LassoNet's first penalty; lower start_penalty.")
    if d < 3:
        return
    ranks, start_ranks = np.lexsort((norms, deaths)).argsort(), start.argsort().argsort()
    # Chance alone gives a correlation of about 1 / √d.
    if np.corrcoef(ranks, start_ranks)[0, 1] > max(0.8, 4 / math.sqrt(d)):
        warn(
            "LassoNet has barely left its random start, so the ranking is little better than "
            "chance; raise epochs, learning_rate or path_learning_rate."
        )
