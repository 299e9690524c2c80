"""STG and LassoNet against their authors' packages, on the same splits with the same settings.

Both sides run on a CPU. The packages are not dependencies; `make bench` installs them.
"""

import collections
import collections.abc
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from benchmarks.timing import markdown
from fsbench import load
from fsbench.data.split_proportions import SplitProportions
from fsbench.engine.devices import training_on
from fsbench.outcomes.target import Target
from fsbench.pipeline.fitted import PreparedPanel, fit_pipelines
from fsbench.pipeline.predictors.ann import ANN
from fsbench.pipeline.preprocessing import Preprocessing
from fsbench.pipeline.rows import Rows
from fsbench.protocols.splitting import make_split
from fsbench.selectors.lassonet.selector import LassoNet
from fsbench.selectors.problem import Problem, Ranking
from fsbench.selectors.stg.selector import STG

TOP, REPEATS = 10, 5
HEADER = [
    "Method",
    "Data",
    "Accuracy, ours",
    "Accuracy, authors'",
    "CPU seconds, ours",
    "CPU seconds, authors'",
    "Faster by",
]


@dataclass(frozen=True)
class Repeat:
    problem: Problem
    X_test: np.ndarray
    y_test: np.ndarray


def repeats(X: np.ndarray, y: np.ndarray, proportions: SplitProportions) -> list[Repeat]:
    result = []
    for seed in range(REPEATS):
        split = make_split(Target.of_classes(y), None, proportions, seed)
        held = X[split.validation], y[split.validation]
        problem = Problem.prepare(
            X[split.train], Target.of_classes(y[split.train]), seed, validation=held
        )
        result.append(Repeat(problem, problem.scaler.transform(X[split.test]), y[split.test]))
    return result


def wide_data() -> tuple[np.ndarray, np.ndarray]:
    """400 rows of 1,000 features, 20 of which differ between two classes."""
    X, y = np.random.default_rng(0).standard_normal((400, 1000)), np.arange(400) % 2
    X[:, ::50] += y[:, None]
    return X, y


@contextmanager
def as_stg_expects() -> Iterator[None]:
    """stg 0.1.2 uses aliases that Python has dropped, and imports lifelines for Cox models."""
    aliases = [name for name in ("Sequence", "Set", "Mapping") if not hasattr(collections, name)]
    modules = [] if find_spec("lifelines") else ["lifelines", "lifelines.utils"]
    vars(collections).update({name: getattr(collections.abc, name) for name in aliases})
    placeholder: Any = SimpleNamespace(concordance_index=None)
    sys.modules.update(dict.fromkeys(modules, placeholder))
    try:
        yield
    finally:
        for name in aliases:
            delattr(collections, name)
        for name in modules:
            del sys.modules[name]


def their_stg(ours: STG, problem: Problem) -> Ranking:
    _, d, n_classes = problem.shape
    torch.manual_seed(problem.seed)
    with as_stg_expects():
        import stg

        model = stg.STG(
            "cpu",
            input_dim=d,
            output_dim=n_classes,
            hidden_dims=list(ours.hidden),
            sigma=ours.sigma,
            lam=ours.penalty * d,
            learning_rate=ours.learning_rate,
            batch_size=ours.batch_size,
            weight_decay=0,
        )
        model.fit(problem.X, problem.y, ours.epochs, verbose=False, shuffle=True)
    return Ranking(model.get_gates("raw"))


def their_lassonet(ours: LassoNet, problem: Problem) -> Ranking:
    from lassonet import LassoNetClassifier

    model = LassoNetClassifier(
        hidden_dims=ours.hidden,
        M=ours.hierarchy,
        lambda_start=ours.start_penalty,
        path_multiplier=ours.path_multiplier,
        optim=(
            partial(torch.optim.Adam, lr=ours.learning_rate),
            partial(torch.optim.SGD, lr=ours.path_learning_rate, momentum=0.9),
        ),
        n_iters=(ours.epochs, ours.path_epochs),
        patience=(ours.patience, ours.path_patience),
        device="cpu",
        verbose=0,
        torch_seed=problem.seed,
    )
    X_val, y_val = problem.validation
    model.path(problem.X, problem.y, X_val=X_val, y_val=y_val)
    return Ranking(model.feature_importances_.numpy())


def measure(rank: Callable[[list[Problem]], Any], runs: Sequence[Repeat]) -> tuple[str, float]:
    """The ANN's accuracy on each repeat's top features, and the CPU seconds of one selection."""
    problems = [run.problem for run in runs]
    start = time.process_time()
    rankings = list(rank(problems))
    seconds = (time.process_time() - start) / len(runs)
    panels = []
    for problem, ranking in zip(problems, rankings, strict=True):
        rows, top = Rows(problem.X, problem.target), np.sort(ranking.order(problem)[0][:TOP])
        train = replace(rows, X=rows.X[:, top])
        panels.append(PreparedPanel(Preprocessing().fit(rows), top, train, problem.seed))
    pipelines = fit_pipelines(ANN(starts=1).settled(len(problems[0].y), False), panels)
    scores = [pipeline.scores(run.X_test) for pipeline, run in zip(pipelines, runs, strict=True)]
    hits = [100 * np.mean(s.argmax(axis=2) == r.y_test) for s, r in zip(scores, runs, strict=True)]
    return f"{np.mean(hits):.1f} ± {np.std(hits, ddof=1):.1f}", seconds


def compare(ours: Any, theirs: Callable[..., Ranking], runs: Sequence[Repeat]) -> list[object]:
    # Both contenders import and compile on first use, which is left out.
    first = runs[0].problem
    X_val, y_val = first.validation
    tiny = Problem.prepare(first.X[:, 2:5], first.target, 0, validation=(X_val[:, 2:5], y_val))
    brief = replace(ours, epochs=1)
    if isinstance(brief, LassoNet):
        brief = replace(brief, start_penalty=1e6)
    brief._rank_all([tiny])
    theirs(brief, tiny)
    accuracy, seconds = measure(ours._rank_all, runs)
    their_accuracy, their_seconds = measure(partial(map, partial(theirs, ours)), runs)
    return [accuracy, their_accuracy, seconds, their_seconds, f"{their_seconds / seconds:.1f}×"]


def main(device: str) -> str:
    digits = load("digits")
    sets = {
        "digits": repeats(digits.X, digits.y, SplitProportions(0.2, 0.05)),
        "generated": repeats(*wide_data(), SplitProportions(0.2, 0.05)),
    }
    # Their STG has one learning rate, and their LassoNet takes all rows as one batch.
    gates = STG(hidden=(32,), penalty=0.01, learning_rate=0.01, epochs=400, device="cpu")
    path = LassoNet(
        hidden=(32,),
        path_multiplier=1.2,
        start_penalty=1.0,
        epochs=100,
        patience=100,
        path_learning_rate=0.01,
        path_epochs=10,
        path_patience=10,
        batch_size=1000,
        device="cpu",
    )
    rows: list[Sequence[object]] = []
    with training_on(torch.device("cpu")), warnings.catch_warnings(action="ignore"):
        for name, ours, theirs in (("stg", gates, their_stg), ("lassonet", path, their_lassonet)):
            for data, runs in sets.items():
                try:
                    rows.append([name, data, *compare(ours, theirs, runs)])
                except ModuleNotFoundError as error:
                    rows.append([name, data, f"not run: {error.name} is not installed", *[""] * 4])
    shapes = [f"{name} {runs[0].problem.X.shape}" for name, runs in sets.items()]
    return (
        f"{markdown(HEADER, rows)}\n\nANN accuracy in percent on the top {TOP} features: mean ± "
        f"standard deviation over {REPEATS} splits. Training shapes: {', '.join(shapes)}."
    )
