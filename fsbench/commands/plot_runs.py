"""The runs behind the SABCE paper's analyses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.seeds import derive_seed
from fsbench.protocols.splitting import Split, hold_out, sample_rows
from fsbench.study.parameters import flattened
from fsbench.study.plan import Plan, replanned
from fsbench.study.results import Run
from fsbench.study.runner import Runner
from fsbench.study.session import Resources, open_runner, plan_study, raise_failure
from fsbench.study.spec import Study

MODEL_SEEDS = 5
CURVE_SIZES = (2, 5, 10, 20, 50, 100, 200)
CURVE_REPEATS = 5
MU_VALUES = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
BOTTLENECK = {"hidden": [100, 2], "gates": False, "learning_rate": 0.008}
HELD_OUT = 0.2


def gate_runs(study: Study, resources: Resources) -> list[Run]:
    """The first repeat of each run."""
    with open_runner(resources) as runner:
        plans = _plan_scored(study.model_copy(update={"repeats": 1}), runner)
        runner.select(plans)
    return _finished(plans)


def reseeded_runs(study: Study, resources: Resources) -> list[Run]:
    """Several model seeds on the first repeat's split."""
    with open_runner(resources) as runner:
        first = _plan_scored(study.model_copy(update={"repeats": 1}), runner)
        seeds = _repeats(study, MODEL_SEEDS)
        plans = [replanned(p, p.subject.on_split(p.run.splits[0]), seeds) for p in first]
        runner.select([*first, *plans])
    return _finished(plans)


def accuracy_runs(study: Study, resources: Resources) -> list[Run]:
    with open_runner(resources) as runner:
        sized = study.model_copy(update={"repeats": _repeats(study, CURVE_REPEATS)})
        plans, _ = plan_study(sized, runner)
        for plan in plans if not study.top else ():
            if plan.method.name != "all":
                plan.sizes = sorted({min(size, plan.run.data.X.shape[1]) for size in CURVE_SIZES})
        runner.select(plans)
        runner.evaluate(plans)
    return _finished(plans)


def bottleneck_runs(study: Study, resources: Resources) -> list[Run]:
    """Networks without gates over a grid of mu1 and mu2. A fifth of the first repeat's training
    rows is held out as validation rows; the test rows play no part."""
    if len(study.data) != 1 or len(study.methods) != 1 or study.sweep.keys() - {"mu1", "mu2"}:
        raise InputError("The bottleneck plot takes one data set, and sweeps only mu1 and mu2.")
    sweep = {"mu1": MU_VALUES, "mu2": MU_VALUES} | study.sweep
    update = {"repeats": 1, "sweep": sweep, "set": BOTTLENECK | flattened(study.set)}
    with open_runner(resources) as runner:
        first, _ = plan_study(study.model_copy(update=update), runner)
        if list(np.atleast_1d(first[0].run.params["hidden"]))[-1] != 2:
            raise InputError("The bottleneck plot needs a last width of 2, as in hidden=100,2.")
        subject = first[0].subject.on_split(_inner_split(first[0]))
        plans = [replace(replanned(plan, subject, 1), max_rows=None) for plan in first]
        runner.select(plans)
    return _finished(plans)


def _inner_split(plan: Plan) -> Split:
    data, seed = plan.run.data, derive_seed(plan.subject.seed, "bottleneck")
    rows = sample_rows(data.y, plan.run.splits[0].train, plan.max_rows, seed)
    groups = None if data.groups is None else data.groups[rows]
    kept, held = hold_out(data.y[rows], groups, HELD_OUT, seed)
    return Split(rows[kept], rows[held], rows[:0])


def _plan_scored(study: Study, runner: Runner) -> list[Plan]:
    plans, _ = plan_study(study, runner)
    for plan in plans:
        if plan.method.ranking != "full":
            raise InputError(f"{plan.method.name} does not score every feature; choose another.")
    return plans


def _repeats(study: Study, usual: int) -> int:
    return study.repeats if "repeats" in study.model_fields_set else usual


def _finished(plans: Sequence[Plan]) -> list[Run]:
    raise_failure(plans)
    return [plan.run for plan in plans]
