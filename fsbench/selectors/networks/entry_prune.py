"""Feature selection by the gradients that features cause when they enter a network."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor

from fsbench.core.grouping import map_alike
from fsbench.core.parameters import Count, Positive
from fsbench.engine.layers import MLP
from fsbench.engine.loop import Curve, Loop, Noise, require_finite, step_batches, take_rows
from fsbench.engine.optimisers import Adam
from fsbench.engine.stack import Stack
from fsbench.selectors.networks.early_stopping import BestEpoch
from fsbench.selectors.problem import Problem, Ranking
from fsbench.selectors.stacked import StackedSelector, held_out

PROPORTION_HELD_OUT = 0.2
STEPS_BEFORE_BATCHES_REPEAT = 4001


class EntryPrune(StackedSelector):
    """Network whose input layer keeps the K best features, and tries new ones beside them.

    Each round a proportion `candidates` of the other features enters, with zero weights. After
    `round_steps` steps, a candidate's entry score is the L1 norm of its weights' summed gradient,
    standardised across the inputs. The K features with the best entry scores stay.

    Unless `rounds` is given, it is the number at which the panel's validation loss is least.
    `details_` holds each round's `loss`.
    """

    hidden: Count = 100
    candidates: Annotated[float, Field(gt=0, le=1)] | None = None
    round_steps: Count | None = None
    rounds: Count | None = None
    patience: Count = 100
    most_rounds: Count = 500
    learning_rate: Positive = 0.001
    batch_size: Count = 1024

    ranking = "per_k"
    has_scores = False
    citation = (
        "Zimmer, Okanovic and Hoefler, EntryPrune: Neural Network Feature Selection using First "
        "Impressions (2025)"
    )
    grid: ClassVar = {"candidates": (0.1, 0.2, 0.5, 0.8), "round_steps": (2, 5, 20, 100)}

    def _shape_rules(self, n: int, d: int, n_outputs: int) -> dict[str, Any]:
        """A round spans several epochs, or the batches' noise would decide the entry scores. A
        narrow table needs many candidates, since the scores are standardised among them."""
        batches = math.ceil(n / self.batch_size)
        return {
            "candidates": 0.5 if batches == 1 or d <= 100 else 0.2,
            "round_steps": 5 if batches == 1 else min(10 * batches, 100),
        }

    def _model_bytes(self, n: int, d: int, n_outputs: int) -> float:
        return (
            4 * (6 * d * self.hidden + 3 * n * d + 3 * min(n, self.batch_size) * self.hidden) + 2e6
        )

    def _rank_stack(self, stack: Stack, problems: Sequence[Problem]) -> list[Ranking]:
        rounds = (
            [self.rounds] * len(problems) if self.rounds else self._best_rounds(stack, problems)
        )
        net, curve = RotatingNetwork(stack, self), Curve(stack, max(rounds))
        last = stack.column(rounds)[:, 0]
        scores, is_kept = net.entry_scores.clone(), net.is_kept.clone()
        for number in range(1, max(rounds) + 1):
            net.run_round()
            curve.record(net.loss)
            scores = torch.where(last == number, net.entry_scores, scores)
            is_kept = torch.where(last == number, net.is_kept, is_kept)
        parts = zip(
            is_kept.cpu().numpy(), scores.cpu().numpy(), curve.finish(), rounds, strict=True
        )
        return [
            Ranking(kept.astype(float), entry, {"loss": loss[:count]})
            for kept, entry, loss, count in parts
        ]

    def _best_rounds(self, whole: Stack, problems: Sequence[Problem]) -> list[int]:
        """Return, for each problem, the round whose panel has the least validation loss."""

        def of_alike(alike: Sequence[Problem]) -> list[int]:
            X, targets, seeds = zip(*((p.X, p.target, p.seed) for p in alike), strict=True)
            stack = Stack.of(X, targets, seeds, whole.device)
            net, held = RotatingNetwork(stack, self), held_out(stack, alike)
            best = BestEpoch([net.loss], self.patience, self.most_rounds)
            while best.is_running.any():
                net.run_round()
                best.observe(net.panel_loss(*held))
                require_finite(best.loss)
            return best.epoch.long().tolist()

        split = [problem.with_validation(PROPORTION_HELD_OUT) for problem in problems]
        return map_alike(
            of_alike, split, lambda p: (p.shape, p.validation and len(p.validation[1]))
        )


class RotatingNetwork:
    """M ReLU networks whose `inputs` (M, width) are k kept features, and then the candidates."""

    def __init__(self, stack: Stack, settings: EntryPrune) -> None:
        assert isinstance(settings.k, int)
        assert settings.candidates and settings.round_steps  # noqa: PT018
        self.stack, self.k, self.round_steps = stack, settings.k, settings.round_steps
        (_, n, d), self.Y = stack.X.shape, stack.targets()
        width = self.k + math.ceil(settings.candidates * (d - self.k))
        self.mlp = mlp = MLP.start(stack, (width, settings.hidden, stack.n_outputs), "fan_in")
        self.adam = Adam(mlp.params, mlp.grads, settings.learning_rate)
        self.batches = step_batches(stack, settings.batch_size, STEPS_BEFORE_BATCHES_REPEAT)
        self.noise = Noise(stack, d, "normal")
        self.inputs = self.noise.draw(1, d)[:, 0].topk(width).indices
        self.columns, self.summed_gradient = (
            stack.zeros(n, width),
            stack.zeros(width, settings.hidden),
        )
        self.entry_scores, self.is_kept = stack.zeros(d) - torch.inf, stack.zeros(d) > 0
        self.loss, self.steps = stack.zeros(), Loop(self._step, stack.device)

    def run_round(self) -> None:
        X = self.stack.X
        torch.gather(X, 2, self.inputs[:, None].expand(-1, X.shape[1], -1), out=self.columns)
        self.summed_gradient.zero_()
        self.steps.run(self.round_steps)
        self._score_entries()
        self._rotate()

    def panel_loss(self, X: Tensor, Y: Tensor) -> Tensor:
        """Return the loss of the kept features alone, (M,), since the candidates weigh nothing."""
        x = X.gather(2, self.inputs[:, None].expand(-1, X.shape[1], -1))
        return self.stack.head.loss(self.mlp.forward(x), Y)

    def _step(self) -> None:
        rows, tables = self.batches.next() if self.batches else None, (self.columns, self.Y)
        x, Y = tables if rows is None else (take_rows(table, rows) for table in tables)
        outputs = self.mlp.forward(x)
        self.loss.copy_(self.stack.head.loss(outputs, Y))
        self.mlp.backward(self.stack.head.grad(outputs, Y))
        self.summed_gradient.add_(self.mlp.weight_grads[0])
        self.adam.step()

    def _score_entries(self) -> None:
        sizes = self.summed_gradient.abs().sum(dim=2)
        centred = sizes - sizes.mean(dim=1, keepdim=True)
        spread = centred.square().sum(dim=1, keepdim=True).div(max(sizes.shape[1] - 1, 1)).sqrt()
        new = (centred / spread.clamp(min=1e-30)).masked_fill(
            self.is_kept.gather(1, self.inputs), -torch.inf
        )
        self.entry_scores.scatter_reduce_(1, self.inputs, new, "amax")

    def _rotate(self) -> None:
        """Move the best k inputs to the front with their weights, and draw the rest anew."""
        k, width = self.k, self.inputs.shape[1]
        order = self.entry_scores.gather(1, self.inputs).argsort(
            dim=1, descending=True, stable=True
        )
        kept = self.inputs.gather(1, order[:, :k])
        self.is_kept.zero_().scatter_(1, kept, True)
        lots = self.noise.draw(1, self.is_kept.shape[1])[:, 0].masked_fill(self.is_kept, -torch.inf)
        self.inputs = torch.cat([kept, lots.topk(width - k).indices], dim=1)
        for tensor in (self.mlp.weights[0], self.adam.means[0], self.adam.squares[0]):
            tensor.copy_(take_rows(tensor, order))
        self.mlp.weights[0][:, k:].zero_()
