"""`fsbench evaluate`, and its checks that a signal is real."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.analysis.cells import Cell, cells_of, evaluation_row
from fsbench.analysis.statistics import wilson
from fsbench.commands.second_cohort import with_test_cohort
from fsbench.core.errors import InputError, warn
from fsbench.core.seeds import generator
from fsbench.data.panel_file import read_panel
from fsbench.protocols.base import OneSplit
from fsbench.protocols.permutation import shuffle_labels
from fsbench.report.phrases import percent
from fsbench.study.cuts import Given, cuts_for
from fsbench.study.plan import panel_sizes
from fsbench.study.pools.resources import Resources
from fsbench.study.results import raise_failure
from fsbench.study.run_spec import RunSpec, Subject
from fsbench.study.runner import Scoring, blank_run
from fsbench.study.session import open_runner, plan_one
from fsbench.study.spec import Study

Row = dict[str, Any]


@dataclass(frozen=True)
class Checks:
    permutations: int = 0
    test_data: str | None = None
    test_labels: str | None = None
    features: Path | None = None


def evaluation_rows(study: Study, resources: Resources, checks: Checks) -> list[Row]:
    """The contract's columns; with permutations, the chance level and the p-value after them."""
    with open_runner(resources) as runner:
        specs = plan_one(study)
        subject = specs[0].subject
        if checks.test_data:
            subject = with_test_cohort(subject, checks.test_data, checks.test_labels)
            sizes, d = panel_sizes(study, subject.data), subject.data.X.shape[1]
            specs = [replace(s, cuts=cuts_for(s.selector.method.name, sizes, d)) for s in specs]
        subjects = [subject, *(_shuffled(subject, i) for i in range(checks.permutations))]
        specs = [replace(spec, subject=each) for spec in specs for each in subjects]
        if checks.features:
            cuts = _given_cuts(checks.features, subject, study.top)
            runs = runner.evaluate([_unfitted(replace(spec, cuts=cuts)) for spec in specs])
        else:
            runs = runner.run(specs)
    raise_failure(runs)
    return [
        _row(cell, [replace(cell, run=null) for null in runs[at + 1 : at + len(subjects)]], checks)
        for at in range(0, len(runs), len(subjects))
        for cell in cells_of(runs[at])
    ]


def _row(cell: Cell, nulls: list[Cell], checks: Checks) -> Row:
    row = evaluation_row(cell)
    if checks.test_data:  # the repeats are then no sample of test rows
        row["ci_low"], row["ci_high"] = wilson(cell.mean(), len(cell.run.splits[0].test))
    if nulls:
        chance = np.array([null.mean() for null in nulls])
        row["permutations"], row["chance_accuracy"] = len(chance), float(chance.mean())
        row["p_value"] = float((1 + (chance >= cell.mean()).sum()) / (1 + len(chance)))
    return row


def in_brief(rows: list[Row]) -> list[Row]:
    """In per cent, and narrow enough for a terminal."""

    def brief(row: Row) -> Row:
        shown = {"variant": row["variant"]} if any(each["variant"] for each in rows) else {}
        shown |= {"top": row["top"], "classifier": row["classifier"], "repeats": row["repeats"]}
        has_spread, has_interval = not np.isnan(row["std"]), not np.isnan(row["ci_low"])
        shown["accuracy"] = percent(row["accuracy"]) + f" ± {percent(row['std'])}" * has_spread
        shown["95% CI"] = f"{percent(row['ci_low'])}–{percent(row['ci_high'])}" * has_interval
        shown["balanced"] = percent(row["balanced_accuracy"])
        if "p_value" in row:
            return shown | {"chance": percent(row["chance_accuracy"]), "p": row["p_value"]}
        return shown | {"f1": percent(row["f1"]), "auc": percent(row["auc"])}

    return [brief(row) for row in rows]


def _given_cuts(path: Path, subject: Subject, top: tuple[int, ...]) -> tuple[Given, ...]:
    panel = tuple(read_panel(path, subject.data).tolist())
    if top and max(top) > len(panel):
        raise InputError(f"The panel has {len(panel)} features, so --top cannot be {max(top)}.")
    warn(
        "This score is optimistic if the panel was chosen on any of the rows that it is "
        "tested on. To be sure, give --method, or a new cohort with --test-data."
    )
    return tuple(Given(size, panel) for size in sorted(top) or [len(panel)])


def _unfitted(spec: RunSpec) -> Scoring:
    return Scoring(replace(blank_run(spec), method="given"), spec.subject, spec.predictors)


def _shuffled(subject: Subject, number: int) -> Subject:
    data, protocol = subject.data, subject.protocol
    rng, y = generator(protocol.seed, number, "permutation"), data.y.copy()
    is_two_cohorts = isinstance(protocol, OneSplit)
    split = subject.split(0)
    for rows in (split.train, split.test) if is_two_cohorts else (np.arange(len(y)),):
        y[rows] = shuffle_labels(y[rows], None if data.groups is None else data.groups[rows], rng)
    return Subject(replace(data, y=y, name=f"{data.name}, shuffled"), None, protocol)
