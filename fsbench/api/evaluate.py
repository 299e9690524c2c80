"""`fsbench evaluate`, and its checks that a signal is real."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fsbench.analysis.cell_rows import Row, in_order, score_row
from fsbench.analysis.cells import Cell, cells_of
from fsbench.analysis.consensus import consensus
from fsbench.api.request import Request
from fsbench.api.reusable import name_reusable_runs
from fsbench.core.errors import InputError, warn
from fsbench.core.grouping import partition
from fsbench.core.seeds import generator
from fsbench.data.cohorts.batches import sites_of
from fsbench.data.features.names import columns_in_file
from fsbench.numerics.sites import members
from fsbench.outcomes.registry import METRIC_NAMED
from fsbench.protocols.permutation import shuffled
from fsbench.report.phrases import score, score_span
from fsbench.store.files import Store
from fsbench.study.history import read_records
from fsbench.study.plan.panel_rules import EVERYTHING, Given
from fsbench.study.plan.run_spec import Experiment
from fsbench.study.results import raise_failure
from fsbench.study.runner import require_few_jobs
from fsbench.study.session import open_runner, plan_one
from fsbench.study.unranked import without_unranked

TELLING_PROPORTION = 0.8  # of a panel, held by a stored one of its size


def evaluation_rows(request: Request, permutations: int, features: Path | None) -> list[Row]:
    """Return a row for each panel size and predictor, with any test against shuffled outcomes."""
    study = request.study
    require_few_jobs(2 * study.repeats * permutations)
    with open_runner(request.resources) as runner:
        specs = plan_one(study, request.test)
        experiment = specs[0].experiment
        if features:
            rules = _given_rules(features, experiment, study.top)
            if not request.test.test_data:
                warn(_on_optimism(runner.store, experiment, rules[-1]))
            specs = [replace(spec, rules=rules) for spec in specs]
        elif len(specs) == 1:
            name_reusable_runs(runner, study, specs[0])
        shuffles = [_shuffled(experiment, number) for number in range(permutations)]
        nulls = {spec: [replace(spec, experiment=each) for each in shuffles] for spec in specs}
        every = [each for spec in specs for each in (spec, *nulls[spec])]
        run_of = dict(zip(every, raise_failure(runner.run(every)), strict=True))
    raise_failure([without_unranked(run_of[spec]) for spec in specs])
    return [
        _row(cell, [replace(cell, run=run_of[null]) for null in nulls[spec]])
        for spec in specs
        for cell in cells_of(without_unranked(run_of[spec]))
    ]


def _row(cell: Cell, nulls: list[Cell]) -> Row:
    if not nulls:
        return score_row(cell)
    tested = {
        "permutations": len(nulls),
        "chance_accuracy": float(np.mean([null.mean("accuracy") for null in nulls])),
        "p_value": (1 + sum(null.merit() >= cell.merit() for null in nulls)) / (1 + len(nulls)),
        "chance_score": float(np.mean([null.mean() for null in nulls])),
    }
    return in_order(score_row(cell) | tested)


def in_brief(rows: list[Row]) -> list[Row]:
    """Return the rows with few enough columns for a terminal."""

    def brief(row: Row) -> Row:
        metric = METRIC_NAMED[row["metric"]]
        shown = {"variant": row["variant"]} if any(each["variant"] for each in rows) else {}
        shown["top"] = f"own, {row['top']:g}" if row["own_set"] else row["top"]
        shown |= {"classifier": row["classifier"], "repeats": row["repeats"]}
        shown[metric.title] = score(row["score"], metric)
        if metric.name == "accuracy" and not np.isnan(row["std"]):
            shown[metric.title] += f" ± {score(row['std'], metric)}"
        shown["95% CI"] = score_span(row["score_low"], row["score_high"], metric)
        if "true_found" in row:
            shown[f"true, of {row['true_features']}"] = f"{row['true_found']:.1f}"
        if "p_value" in row:
            return shown | {"shuffled": score(row["chance_score"], metric), "p": row["p_value"]}
        others = [m for m in METRIC_NAMED.values() if m is not metric and not np.isnan(row[m.name])]
        shown["chance"] = score(row["guess"], metric)
        if "true_found" in row:  # it takes the room of the other metrics
            return shown
        return shown | {m.title.split()[0]: score(row[m.name], m) for m in others[:2]}

    return [brief(row) for row in rows]


def _given_rules(path: Path, experiment: Experiment, top: tuple[int, ...]) -> tuple[Given, ...]:
    panel = columns_in_file(path, experiment.data)
    if top and max(top) > len(panel):
        raise InputError(f"The panel has {len(panel)} features, so --top cannot be {max(top)}.")
    return tuple(Given(size, panel) for size in sorted(top) or [len(panel)])


def _on_optimism(store: Store, experiment: Experiment, rule: Given) -> str:
    fits = [f for f in read_records(store, "selections") if f.inputs.data == experiment.data.digest]
    way_out = "To be sure, give --method, or a new cohort with --test-data."
    for same in partition(
        fits, lambda fit: (fit.inputs.method, fit.context.variant, fit.context.seed)
    ):
        method = same[0].inputs.method
        if method == EVERYTHING or 2 * rule.size > experiment.data.shape[1]:
            continue  # such a panel overlaps any other
        repeats = [fit.result for fit in same]
        panel = consensus(repeats, rule.size, same[0].context.seed, experiment.data.values).panel
        orders = [panel, *(each.order for each in repeats)]
        held = max(np.isin(order[: rule.size], rule.columns).sum() for order in orders)
        if held >= TELLING_PROPORTION * rule.size:
            return (
                f"This score is optimistic, and no estimate: {method} chose {held} of these "
                f"{rule.size} features from the same rows, and such a panel scores well even on "
                f"noise. Give --method {method}, or a new cohort with --test-data."
            )
    return (
        "This score is optimistic if the panel was chosen on any of the rows that it is tested "
        f"on. {way_out}"
    )


def _shuffled(experiment: Experiment, number: int) -> Experiment:
    data, protocol, split = experiment.data, experiment.protocol, experiment.split(0)
    parts = [split.train, split.test] if protocol.has_one_test_set else [np.arange(len(data.y))]
    if (sites := sites_of(data)) is not None:  # chance must keep each site's mix of outcomes
        parts = [part[rows] for part in parts for rows in members(sites[part])]
    null = shuffled(data, parts, generator(protocol.seed, number, "permutation"))
    return replace(experiment, data=null, source=None)
