"""Greedy forward selection by the gradients of a graph network (GRACES)."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn.functional import normalize

from fsbench.core.parameters import Count, Positive, Proportion
from fsbench.engine.layers import MLP, activation_backward, product
from fsbench.engine.loop import Curve, Loop, step_batches, take_rows
from fsbench.engine.optimisers import Adam
from fsbench.engine.stack import Stack
from fsbench.selectors.classical.anova import relevance
from fsbench.selectors.problem import Problem, Ranking
from fsbench.selectors.stacked import StackedSelector

EPOCHS, MOST_STEPS = 50, 200  # of a round
ROWS_IN_A_GRAPH = 1024
TIED = 1e-5  # similarities that differ by less than this


class GRACES(StackedSelector):
    """Graph network over the samples that adds one feature at a time, by its loss's gradient.

    Each round trains on the chosen features for `round_steps` steps. Every other feature then
    scores the norm of the gradient at its zero weights, averaged over `copies` networks with
    dropout and blended with its F statistic at the weight `f_weight`. The best is added.
    `details_` holds each round's `loss`.
    """

    hidden: Count = 64
    graph_hidden: Count = 32
    linked: Annotated[float, Field(gt=0, le=1)] = 0.05
    dropout: Proportion = 0.5
    copies: Count = 10
    f_weight: Annotated[float, Field(ge=0, le=1)] = 0.0
    round_steps: Count | None = None
    learning_rate: Positive = 0.001
    batch_size: Count = 16

    ranking = "prefix"
    has_scores = False
    citation = (
        "Chen, Weiss and Liu, Graph Convolutional Network-based Feature Selection for "
        "High-dimensional and Low-sample Size Data (2023)"
    )
    grid: ClassVar = {"dropout": (0.1, 0.5, 0.75), "f_weight": (0.0, 0.1, 0.5, 0.9)}

    def _shape_rules(self, n: int, d: int, n_outputs: int) -> dict[str, Any]:
        return {"round_steps": min(EPOCHS * math.ceil(n / self.batch_size), MOST_STEPS)}

    def _model_bytes(self, n: int, d: int, n_outputs: int) -> float:
        return (
            4 * (2 * n * d + 2 * d * self.hidden + n * (2 * min(n, ROWS_IN_A_GRAPH) + 1000)) + 1e6
        )

    def _rank_stack(self, stack: Stack, problems: Sequence[Problem]) -> list[Ranking]:
        assert isinstance(self.k, int) and self.round_steps  # noqa: PT018
        (_, n, d), k, Y = stack.X.shape, self.k, stack.targets()
        net, chosen, curve = GraphNetwork(stack, self), stack.zeros(n, k), Curve(stack, k)
        batches = step_batches(stack, self.batch_size, self.round_steps * k)

        def step() -> None:
            rows = batches.next() if batches else None
            net.step(*(table if rows is None else take_rows(table, rows) for table in (chosen, Y)))

        # A large table's rows are cut into several graphs, each of every so many rows.
        count = math.ceil(n / ROWS_IN_A_GRAPH)
        parts = [slice(start, None, count) for start in range(count)]
        graphs = [neighbour_means(stack.X[:, part], self.linked) for part in parts]
        F = torch.from_numpy(np.stack([_unit_f(problem) for problem in problems])).to(stack.device)
        is_constant = stack.X.amin(dim=1) == stack.X.amax(dim=1)
        places, loop = stack.zeros(d), Loop(step, stack.device)
        for number in range(k):
            net.restart_optimiser()
            loop.run(self.round_steps, to_come=self.round_steps * (k - number - 1))
            curve.record(net.loss)
            gradient, masks = stack.zeros(d, self.hidden), self._dropout_masks(stack, number)
            for part, graph in zip(parts, graphs, strict=True):
                delta = net.first_delta(chosen[:, part], Y[:, part], graph, masks)
                gradient += product(stack.X[:, part].mT, delta)
            merits = torch.lerp(normalize(gradient.norm(dim=2), eps=1e-30), F, self.f_weight)
            merits.masked_fill_(is_constant, -1).masked_fill_(places > 0, -2)
            best = merits.argmax(dim=1, keepdim=True)
            places.scatter_(1, best, k - number)
            chosen[:, :, number : number + 1] = stack.X.gather(2, best[:, None].expand(-1, n, -1))
        results = zip(places.cpu().numpy(), merits.cpu().numpy(), curve.finish(), strict=True)
        return [Ranking(place, merit, {"loss": loss}) for place, merit, loss in results]

    def _dropout_masks(self, stack: Stack, number: int) -> list[tuple[Tensor, Tensor]]:
        """Return, for each copy, which units of each hidden layer it keeps, (M, 1, width)."""

        def masks(layer: str, width: int) -> Tensor:
            lots = stack.uniform(f"{layer} dropout {number}", 1, self.copies, width).argsort(dim=2)
            return (lots >= int(self.dropout * width)).transpose(0, 1)[:, :, None]

        return list(
            zip(masks("first", self.hidden), masks("graph", self.graph_hidden), strict=True)
        )


class GraphNetwork:
    """M networks: a ReLU layer, a GraphSAGE layer on each row beside the mean of its neighbours,
    and a linear output. An input stays zero, and its weights untouched, until it is chosen."""

    def __init__(self, stack: Stack, settings: GRACES) -> None:
        assert isinstance(settings.k, int)
        self.head, self.linked, self.loss = stack.head, settings.linked, stack.zeros()
        k, hidden = settings.k, settings.hidden
        # Drawn input by input, so that a larger k begins with the same choices.
        weights = [
            stack.normal(f"input {j}", 2 / math.sqrt(hidden + j + 2), hidden) for j in range(k)
        ]
        self.first = MLP(
            [torch.stack(weights, dim=1)],
            [stack.uniform("bias", 1, 1, hidden)],
            linear_output=False,
        )
        self.rest = MLP.start(stack, (2 * hidden, settings.graph_hidden, stack.n_outputs), "fan_in")
        params, grads = self.first.params + self.rest.params, self.first.grads + self.rest.grads
        self.adam = Adam(params, grads, settings.learning_rate)

    def restart_optimiser(self) -> None:
        for state in (*self.adam.means, *self.adam.squares, self.adam.steps):
            state.zero_()

    def step(self, x: Tensor, Y: Tensor) -> None:
        graph = neighbour_means(x, self.linked)
        outputs = self.rest.forward(_beside_neighbours(self.first.forward(x), graph))
        self.loss.copy_(self.head.loss(outputs, Y))
        self.first.backward(_back_to_rows(self.rest, self.head.grad(outputs, Y), graph))
        self.adam.step()

    def first_delta(
        self, x: Tensor, Y: Tensor, graph: Tensor, masks: Sequence[tuple[Tensor, Tensor]]
    ) -> Tensor:
        """Return the loss's gradient at the first layer's sums, added up over the masked copies."""
        values = self.first.forward(x)
        both, total = _beside_neighbours(values, graph), torch.zeros_like(values)
        for first_mask, graph_mask in masks:
            weights = self.rest.weights
            masked = [weights[0] * first_mask.repeat(1, 1, 2).mT, weights[1] * graph_mask.mT]
            copy = MLP(masked, self.rest.biases)
            total += _back_to_rows(copy, self.head.grad(copy.forward(both), Y), graph)
        return activation_backward(total, values, "relu")


def neighbour_means(x: Tensor, linked: float) -> Tensor:
    """Return the matrices (M, n, n) that average each row's neighbours.

    The proportion `linked` of all pairs is linked, by the absolute cosine similarity of the rows
    with a constant column beside them. A row's pair with itself counts, and is always linked.
    """
    products = product(x, x.mT).add_(1)
    lengths = products.diagonal(dim1=1, dim2=2).sqrt()
    similarity = products.abs().div_(lengths[:, None] * lengths[:, :, None])
    links = max(round(linked * x.shape[1] ** 2), x.shape[1])
    least = similarity.flatten(1).topk(links, sorted=False).values.amin(dim=1)
    is_linked = similarity >= least[:, None, None] - TIED
    return is_linked / is_linked.sum(dim=2, keepdim=True)


def _beside_neighbours(values: Tensor, graph: Tensor) -> Tensor:
    return torch.cat([values, product(graph, values)], dim=2)


def _back_to_rows(rest: MLP, delta: Tensor, graph: Tensor) -> Tensor:
    """Take the gradient at the outputs back through the graph, to the first layer's values."""
    own, of_neighbours = rest.backward(delta, to_input=True).chunk(2, dim=2)
    return product(graph.mT, of_neighbours).add_(own)


def _unit_f(problem: Problem) -> np.ndarray:
    """Return the F statistics at unit length. That of a perfect separator is infinite."""
    F = np.nan_to_num(relevance(problem).astype(float), posinf=1e30)
    return (F / (np.linalg.norm(F) or 1)).astype(np.float32)
