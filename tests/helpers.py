"""Small data for the tests."""

import numpy as np
import torch

from fsbench.engine.stack import Stack
from fsbench.selectors.problem import Problem


def planted(n=60, d=30, n_classes=2, informative=(3, 11, 17), shift=3.0, seed=0):
    """Noise, in which each informative column is shifted by class."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_classes
    X = rng.normal(size=(n, d))
    for position, column in enumerate(informative):
        X[:, column] += shift * ((y + position) % n_classes)
    return X, y


def problem(n=12, d=20, n_classes=3, seed=0):
    X, y = planted(n, d, n_classes, informative=(0, 1), seed=seed)
    return Problem.prepare(X, y, seed)


def stack_of(problems, device="cpu"):
    X, y, seeds = zip(*((p.X, p.y, p.seed) for p in problems), strict=True)
    return Stack.of(X, y, problems[0].n_classes, seeds, torch.device(device))


def write_csv(path, X, y, names=None, **extra):
    """A user's table, with the label in the column `group`."""
    import pandas as pd

    table = pd.DataFrame(X.round(4), columns=names or [f"g{j}" for j in range(X.shape[1])])
    table.assign(group=[f"class {label}" for label in y], **extra).to_csv(path, index=False)
    return str(path)
