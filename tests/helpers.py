"""Small data for the tests, and running fsbench as a process."""

import csv
import io
import shlex
import signal
import subprocess
import sys
import time
from typing import NamedTuple

import numpy as np
import torch

from fsbench.engine.stack import Stack
from fsbench.outcomes.registry import CONTINUOUS, SURVIVAL
from fsbench.outcomes.survival import survival_array
from fsbench.outcomes.target import Target
from fsbench.pipeline.fitted import PreparedPanel, fit_pipelines
from fsbench.pipeline.preprocessing import Preprocessing
from fsbench.pipeline.rows import Rows
from fsbench.selectors.problem import Problem

KINDS = ("classes", "continuous", "survival")
DRIVERS = {"g3", "g11", "g17"}


def planted(n=60, d=30, n_classes=2, informative=(3, 11, 17), shift=3.0, seed=0):
    """Noise, in which each informative column is shifted by class."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_classes
    X = rng.normal(size=(n, d))
    for position, column in enumerate(informative):
        X[:, column] += shift * ((y + position) % n_classes)
    return X, y


def outcome_from(signal, kind, rng):
    """An outcome of any kind that rises with `signal`; survival has ties and censoring."""
    if kind == "survival":
        time = np.ceil(10 * np.exp(-signal / 2))
        return survival_array(rng.random(len(signal)) < 0.75, time)
    return signal if kind == "continuous" else (signal > np.median(signal)).astype(int)


def cohort_of(kind, n=90, d=60, strength=1.0, seed=0):
    """Noise, in which columns 3, 11 and 17 drive the outcome."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    signal = strength * (X[:, 3] - X[:, 11] + X[:, 17]) + 0.3 * rng.normal(size=n)
    return X, outcome_from(signal, kind, rng)


def write_cohort(path, X, y, **extra):
    """Gives the options that read it."""
    import pandas as pd

    if y.dtype.names:
        columns, options = {"days": y["time"], "dead": y["event"] * 1}, "--time days --event dead"
    elif y.dtype.kind == "f":
        columns, options = {"level": y.round(4)}, "--target level --outcome continuous"
    else:
        columns, options = {"group": [f"class {label}" for label in y]}, "--target group"
    pd.DataFrame(X.round(4)).add_prefix("g").assign(**columns, **extra).to_csv(path, index=False)
    return f"--data {path} {options}"


def problem(n=12, d=20, n_classes=3, seed=0):
    X, y = planted(n, d, n_classes, informative=(0, 1), seed=seed)
    return problem_of(X, y, seed)


def stack_of(problems, device="cpu"):
    X, y, seeds = zip(*((p.X, p.target, p.seed) for p in problems), strict=True)
    return Stack.of(X, y, seeds, torch.device(device))


def write_csv(path, X, y, names=None, **extra):
    """A user's table, with the label in the column `group`."""
    import pandas as pd

    table = pd.DataFrame(X.round(4), columns=names or [f"g{j}" for j in range(X.shape[1])])
    table.assign(group=[f"class {label}" for label in y], **extra).to_csv(path, index=False)
    return str(path)


class Finished(NamedTuple):
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))


def hear_interrupts():
    """A suite that runs in the background ignores SIGINT, and so would its children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def start(command, preexec_fn=hear_interrupts, **options):
    """fsbench in a process group of its own, as a shell would start it."""
    return subprocess.Popen(
        [sys.executable, "-m", "fsbench", *shlex.split(command)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=preexec_fn,
        **options,
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def stored(home, kind="selections"):
    return sorted((home / "runs" / kind).glob("[!.]*.h5"))


# A user's method that stops after its first two fits, for as long as the file `hold` exists.
HOLDING_METHOD = """
import contextlib, os, pathlib, time
import numpy as np

class Holding:
    def __init__(self, folder=""):
        self.folder = folder

    def fit(self, X, y):
        folder = pathlib.Path(self.folder)
        self.scores_ = np.abs(X[y == 0].mean(axis=0))
        for ticket in ("first", "second") if (folder / "hold").exists() else ():
            with contextlib.suppress(FileExistsError):
                return (folder / ticket).touch(exist_ok=False)
        while (folder / "hold").exists():
            if len(list(folder.glob("home/runs/selections/[!.]*.h5"))) >= 2:
                (folder / f"holding-{os.getpid()}").touch()
            time.sleep(0.02)
"""


def holders(folder):
    """The processes in which that method is waiting."""
    return [int(path.name.partition("-")[2]) for path in folder.glob("holding-*")]


def target_of(y):
    """The target of an array that these helpers made: its type says which kind it is."""
    y = np.asarray(y)
    if y.dtype.kind == "i":
        return Target.of_classes(y)
    return Target(SURVIVAL, y, event="event") if y.dtype.names else Target(CONTINUOUS, y)


def problem_of(X, y, *args, **options):
    return Problem.prepare(X, target_of(y), *args, **options)


def scores_of(predictor, tables, device="cpu"):
    """For each (X, y, X_new, seed), the new rows' scores by a pipeline fitted on the others."""
    panels = []
    for X, y, _, seed in tables:
        rows = Rows(X, target_of(y))
        panels.append(PreparedPanel(Preprocessing().fit(rows), np.arange(X.shape[1]), rows, seed))
    pairs = zip(fit_pipelines(predictor, panels, device), tables, strict=True)
    return [pipeline.scores(X_new) for pipeline, (_, _, X_new, _) in pairs]
