"""The runs behind each of the SABCE paper's analyses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.seeds import derive_seed
from fsbench.protocols.splitting import Split, hold_out, sample_rows
from fsbench.study.plan.panel_rules import rules_for
from fsbench.study.plan.planner import joined_variant, plan_study
from fsbench.study.plan.run_spec import RunSpec
from fsbench.study.results import Run
from fsbench.study.runner import Runner
from fsbench.study.spec.parameter_text import labels
from fsbench.study.spec.parameters import flattened, split_key
from fsbench.study.spec.study import Study

MODEL_SEEDS = 5
CURVE_SIZES = (2, 5, 10, 20, 50, 100, 200)
CURVE_REPEATS = 5
MU_VALUES = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
BOTTLENECK = {"hidden": [100, 2], "gates": False, "learning_rate": 0.008}
HELD_OUT = 0.2


def gate_runs(study: Study, runner: Runner) -> list[Run]:
    """Return the first repeat of each run."""
    specs, _ = plan_study(study.model_copy(update={"repeats": 1}))
    return runner.select(_scoring_every_feature(specs))


def reseeded_runs(study: Study, runner: Runner) -> list[Run]:
    """Return several model seeds on the first repeat's split."""
    specs = _scoring_every_feature(_plan(study, MODEL_SEEDS))
    return runner.select(
        [replace(s, experiment=s.experiment.on_split(s.experiment.split(0))) for s in specs]
    )


def accuracy_runs(study: Study, runner: Runner) -> list[Run]:
    def curve(spec: RunSpec) -> RunSpec:
        d = spec.experiment.data.shape[1]
        sizes = study.top or [min(size, d) for size in CURVE_SIZES]
        return replace(spec, rules=rules_for(spec.selector.method.name, sizes, d))

    return runner.run(list(map(curve, _plan(study, CURVE_REPEATS))))


def bottleneck_runs(study: Study, runner: Runner) -> list[Run]:
    """Return networks without gates over a grid of mu1 and mu2.

    A fifth of the first repeat's training rows is held out as validation rows; the test rows
    play no part.
    """
    if len(study.data) != 1 or len(study.methods) != 1 or study.sweep.keys() - {"mu1", "mu2"}:
        raise InputError("The bottleneck plot takes one data set, and sweeps only mu1 and mu2.")
    sweep = {"mu1": MU_VALUES, "mu2": MU_VALUES} | study.sweep
    update = {"repeats": 1, "sweep": sweep, "set": BOTTLENECK | flattened(study.set)}
    specs, _ = plan_study(study.model_copy(update=update))
    experiment, selector, data = specs[0].experiment, specs[0].selector, specs[0].experiment.data
    if not data.target.class_names:
        raise InputError("The bottleneck plot needs classes.")
    if list(np.atleast_1d(selector.params["hidden"]))[-1] != 2:
        raise InputError("The bottleneck plot needs a last width of 2, as in hidden=100,2.")
    seed = derive_seed(study.seed, "bottleneck")
    rows = sample_rows(data.target, experiment.split(0).train, selector.max_rows, seed)
    groups = None if data.groups is None else data.groups[rows]
    kept, held = hold_out(data.target[rows], groups, HELD_OUT, seed)
    inner = experiment.on_split(Split(rows[kept], rows[held], rows[:0]))
    return runner.select(
        [replace(s, experiment=inner, selector=replace(s.selector, max_rows=None)) for s in specs]
    )


def named_by_swept_values(runs: Sequence[Run], study: Study) -> list[Run]:
    """Return the runs with each swept value in its label, where a variant omits the default."""
    swept = {split_key(key)[1] for key in flattened(study.sweep)}

    def named(run: Run) -> Run:
        others = [r for r in runs if (r.data.name, r.method) == (run.data.name, run.method)]
        unstated = {
            name: value
            for name, value in run.params.items()
            if name in swept - run.stated and any(r.params[name] != value for r in others)
        }
        if run.title or not unstated:
            return run
        return replace(run, title=f"{run.method} ({joined_variant(run.variant, labels(unstated))})")

    return list(map(named, runs))


def _scoring_every_feature(specs: list[RunSpec]) -> list[RunSpec]:
    for method in (spec.selector.method for spec in specs):
        if method.ranking != "full":
            raise InputError(f"{method.name} does not score every feature; choose another.")
    return specs


def _plan(study: Study, usual_repeats: int) -> list[RunSpec]:
    repeats = study.repeats if "repeats" in study.model_fields_set else usual_repeats
    return plan_study(study.model_copy(update={"repeats": repeats}))[0]
