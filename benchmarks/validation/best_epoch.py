"""FsNet's own classifier at its last step, and at the step that the test rows would pick."""

from unittest import mock

import numpy as np
import torch
from torch import Tensor

from benchmarks.timing import markdown
from fsbench import load
from fsbench.data.split_proportions import SplitProportions
from fsbench.outcomes.target import Target
from fsbench.protocols.splitting import make_split
from fsbench.selectors.concrete.fsnet import FsNet
from fsbench.selectors.concrete.network import ConcreteNetwork
from fsbench.selectors.concrete.selector import assign_uniquely
from fsbench.selectors.problem import Problem

DATA, TOP, REPEATS = "ALLAML", 10, 10


def accuracies(X: np.ndarray, y: np.ndarray, seed: int) -> list[float]:
    """On the test rows after each step, with no noise and no dropout."""
    split, found, step = (
        make_split(Target.of_classes(y), None, SplitProportions(0.5), seed),
        [],
        ConcreteNetwork.step,
    )
    problem = Problem.prepare(X[split.train], Target.of_classes(y[split.train]), seed)
    X_test = torch.from_numpy(problem.scaler.transform(X[split.test]))

    def step_and_score(net: ConcreteNetwork, *batch: Tensor) -> Tensor:
        loss = step(net, *batch)
        x = X_test[None, :, assign_uniquely(net.logits.matrix()[0].log_softmax(dim=1).numpy())]
        for layer in (*net.encoder.layers, net.classifier):
            x = layer.forward(x)
        found.append(float(np.mean(x[0].argmax(dim=1).numpy() == y[split.test])))
        return loss

    with mock.patch.object(ConcreteNetwork, "step", step_and_score):
        FsNet(TOP, device="cpu")._rank_all([problem])
    return found


def main(device: str) -> str:
    data = load(DATA)
    curves = 100 * np.array([accuracies(data.X, data.y, seed) for seed in range(REPEATS)])
    row = [DATA, TOP, REPEATS, curves[:, -1].mean(), curves.max(axis=1).mean()]
    return markdown(["Data", "K", "Splits", "Last step, %", "Best step, %"], [row])
