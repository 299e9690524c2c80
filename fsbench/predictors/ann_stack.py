"""Training all starts of many ANNs as one stack."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from fsbench.core.grouping import map_alike
from fsbench.core.seeds import derive_seed
from fsbench.engine.layers import MLP, cross_entropy_grad
from fsbench.engine.loop import Batches, Loop, require_finite
from fsbench.engine.optimisers import Adam
from fsbench.engine.stack import Stack, in_stacks, stack_arrays
from fsbench.predictors.ann import ANN
from fsbench.predictors.base import Case

ROWS_PREDICTED_AT_ONCE = 1024

Start = tuple[Case, int]


def train_and_predict(ann: ANN, cases: Sequence[Case], device: str) -> list[np.ndarray]:
    def shape(case: Case) -> tuple[int, ...]:
        return (*case.X.shape, len(case.X_new), int(case.y.max()))

    return map_alike(partial(_train_alike, ann, torch.device(device)), cases, shape)


def _train_alike(ann: ANN, device: torch.device, cases: Sequence[Case]) -> list[np.ndarray]:
    assert ann.starts
    (n, d), n_new = cases[0].X.shape, len(cases[0].X_new)
    members = [(case, start) for case in cases for start in range(ann.starts)]
    floats = (5 * d + 3 * min(n + n_new, ROWS_PREDICTED_AT_ONCE)) * ann.hidden + (n + n_new) * d
    scores = in_stacks(members, partial(_train_stack, ann, device), 4 * floats, device)
    return list(np.reshape(scores, (len(cases), ann.starts, n_new, -1)))


def _train_stack(ann: ANN, device: torch.device, members: Sequence[Start]) -> list[np.ndarray]:
    cases = [case for case, _ in members]
    seeds = [derive_seed(case.seed, "start", start) for case, start in members]
    n_classes = int(cases[0].y.max()) + 1
    net = train(ann, Stack.of([c.X for c in cases], [c.y for c in cases], n_classes, seeds, device))
    require_finite(net.weights[-1])
    X_new = stack_arrays([case.X_new for case in cases], device)
    logits = torch.cat([net.forward(x) for x in X_new.split(ROWS_PREDICTED_AT_ONCE, dim=1)], dim=1)
    # In float64, or confident predictions would all tie at 1 and spoil the AUC.
    return list(logits.double().softmax(dim=2).cpu().numpy())


def train(ann: ANN, stack: Stack) -> MLP:
    assert ann.epochs
    net = MLP.start(stack, (stack.X.shape[2], ann.hidden, stack.n_classes), "fan_in")
    optimiser = Adam(net.params, net.grads, ann.learning_rate, amsgrad=True)
    batches, Y = Batches(stack, ann.batch_size, ann.epochs), stack.one_hot()

    def epoch() -> None:
        for x, y in batches.epoch(stack.X, Y):
            net.backward(cross_entropy_grad(net.forward(x), y))
            optimiser.step()

    Loop(epoch, stack.device).run(ann.epochs)
    return net
