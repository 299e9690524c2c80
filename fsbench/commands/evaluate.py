"""`fsbench evaluate`, and its checks that a signal is real."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from fsbench.commands.given_panel import read_panel
from fsbench.commands.second_cohort import with_test_cohort
from fsbench.core.errors import InputError, warn
from fsbench.core.seeds import generator
from fsbench.data import Dataset
from fsbench.study.plan import Plan, Subject, panel_sizes, replanned
from fsbench.study.results import Results, Run, Selection
from fsbench.study.session import Resources, gather, open_runner, plan_one, raise_failure
from fsbench.study.spec import Study


@dataclass(frozen=True)
class Checks:
    permutations: int = 0
    test_data: str | None = None
    test_labels: str | None = None
    features: Path | None = None


@dataclass
class Validation:
    results: Results
    has_one_test_set: bool  # then the repeats are no sample of test rows
    shuffled: dict[str, list[Run]] = field(default_factory=dict)  # by the real run's label


def validate(study: Study, resources: Resources, checks: Checks) -> Validation:
    with open_runner(resources) as runner:
        plans = plan_one(study, runner)
        subject = plans[0].subject
        if checks.test_data:
            subject = with_test_cohort(subject, checks.test_data, checks.test_labels)
            plans = [replanned(plan, subject, study.repeats) for plan in plans]
            for plan in plans:
                is_all = plan.method.name == "all"
                plan.sizes = (
                    [subject.data.X.shape[1]] if is_all else panel_sizes(study, subject.data)
                )
        nulls = [_shuffled(subject, number) for number in range(checks.permutations)]
        shuffled = [[replanned(plan, null, study.repeats) for null in nulls] for plan in plans]
        everything = plans + [plan for of_plan in shuffled for plan in of_plan]
        if checks.features:
            panel = read_panel(checks.features, subject.data)
            warn(
                "This score is optimistic if the panel was chosen on any of the rows that it is "
                "tested on. To be sure, give --method, or a new cohort with --test-data."
            )
            for plan in everything:
                _give(plan, panel, study.top)
        else:
            runner.select(everything)
        runner.evaluate(everything)
    raise_failure(everything)
    by_label = {
        p.run.label: [q.run for q in qs] for p, qs in zip(plans, shuffled, strict=True) if qs
    }
    return Validation(gather(study, plans, runner), bool(checks.test_data), by_label)


def _give(plan: Plan, panel: np.ndarray, top: tuple[int, ...]) -> None:
    if top and max(top) > len(panel):
        raise InputError(f"The panel has {len(panel)} features, so --top cannot be {max(top)}.")
    d = plan.run.data.X.shape[1]
    order = np.concatenate([panel, np.setdiff1d(np.arange(d), panel)])
    selection = Selection(order, np.arange(d), None, {}, {}, 0.0, {})
    plan.run.method, plan.sizes = "given", sorted(top) or [len(panel)]
    plan.run.selections = {size: [selection] * len(plan.run.splits) for size in plan.sizes}


def _shuffled(subject: Subject, number: int) -> Subject:
    data, split = subject.data, subject.fixed_split
    rng = generator(subject.seed, number, "permutation")
    y = data.y.copy()
    for rows in (split.train, split.test) if split else (np.arange(len(y)),):  # cohort by cohort
        y[rows] = shuffle_labels(y[rows], None if data.groups is None else data.groups[rows], rng)
    null: Dataset = replace(data, y=y, name=f"{data.name}, shuffled")
    return Subject(null, None, subject.shares, subject.seed, split)


def shuffle_labels(
    y: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """Groups of one label swap labels whole, and mixed groups are shuffled within.

    Shuffling single rows would break the likeness within a group, and make chance look too poor.
    """
    if groups is None:
        return rng.permutation(y)
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    pure = [rows for rows in members if np.ptp(y[rows]) == 0]
    shuffled = y.copy()
    for rows in members:
        shuffled[rows] = rng.permutation(y[rows])
    for rows, label in zip(pure, rng.permutation([y[rows[0]] for rows in pure]), strict=True):
        shuffled[rows] = label
    return shuffled
