"""The rows of a CSV: one for each cell, or one for each of its repeats. NaN where undefined."""

import math
from typing import Any

from fsbench.analysis.cells import Cell, measured_cells
from fsbench.analysis.comparisons import Lead, Standing, against_reference, standings
from fsbench.analysis.statistics import Estimate
from fsbench.outcomes.classes import METRICS
from fsbench.outcomes.registry import METRIC_NAMED
from fsbench.study.cuts import OwnSet
from fsbench.study.results import Results

Row = dict[str, Any]

EVALUATE_COLUMNS = (
    *("data", "method", "variant", "top", "classifier", "repeats"),
    *("accuracy", "std", "ci_low", "ci_high", "balanced_accuracy"),
    *("precision", "recall", "f1", "auc"),
)
LATER_METRICS = tuple(name for name in METRIC_NAMED if name not in METRICS)
RECOVERY = ("power", "fdr", "power_forgiving", "fdr_forgiving")


def _names(cell: Cell) -> Row:
    return cell.run.names | {"top": cell.size, "classifier": cell.classifiers[0]}


def released_row(cell: Cell) -> Row:
    row = _names(cell) | {"repeats": cell.repeats} | {name: cell.mean(name) for name in METRICS}
    row["std"] = float(cell.scores("accuracy").std(ddof=1)) if cell.repeats > 1 else math.nan
    row["ci_low"], row["ci_high"] = cell.interval("accuracy")
    return {column: row[column] for column in EVALUATE_COLUMNS}


def score_row(cell: Cell) -> Row:
    """The columns that every outcome has."""
    low, high = cell.interval()
    row = {"metric": cell.run.metric, "score": cell.mean(), "score_low": low, "score_high": high}
    return row | {"guess": cell.chance} | _later(cell) | {m: cell.mean(m) for m in LATER_METRICS}


def _later(cell: Cell) -> Row:
    return {"own_set": isinstance(cell.cut, OwnSet), "prepare": ",".join(cell.run.steps)}


def cell_rows(results: Results) -> list[Row]:
    cells = measured_cells(results)
    standing_of, lead_of = standings(cells), against_reference(cells, results.reference)
    return [
        released_row(cell)
        | _details(cell, standing_of.get(cell), results.seed)
        | score_row(cell)
        | _lead(cell, lead_of.get(cell))
        for cell in cells
    ]


def _details(cell: Cell, standing: Standing | None, seed: int) -> Row:
    behind = standing.behind if standing else Estimate(math.nan)
    devices = {selection.environment.get("device", "") for selection in cell.selections}
    return {
        "best": standing.best.label if standing else "",
        "behind_best": behind.value,
        "behind_low": behind.low,
        "behind_high": behind.high,
        "p_value": behind.p,
        "p_holm": standing.p_holm if standing else math.nan,
        "jaccard": cell.jaccard,
        "nogueira": cell.stability.value,
        "nogueira_low": cell.stability.low,
        "nogueira_high": cell.stability.high,
        "train_seconds": cell.seconds,
        "true_found": cell.true_found,
        "true_features": cell.true_features,
        "tied": cell.tied,
        "split": str(cell.run.shares),
        "seed": seed,
        "device": "; ".join(sorted(devices)),
        "shortcuts": "; ".join(cell.run.shortcuts),
    }


def _lead(cell: Cell, lead: Lead | None) -> Row:
    gap = lead.gap if lead else Estimate(math.nan)
    return {
        "reference": lead.reference.label if lead else "",
        "gap": gap.value,
        "gap_low": gap.low,
        "gap_high": gap.high,
        "p_reference": gap.p,
        "false_found": cell.size - cell.true_found,
    } | {name: cell.mean(name) for name in RECOVERY}


def repeat_rows(results: Results) -> list[Row]:
    rows = []
    for cell in measured_cells(results):
        names, later = _names(cell), _later(cell)
        for repeat, (each, panel) in enumerate(zip(cell.evaluations(), cell.panels, strict=True)):
            scores = {
                m: each.metrics.get(m, math.nan) for m in (*METRICS, *LATER_METRICS, *RECOVERY)
            }
            seconds = cell.selections[repeat].seconds if cell.selections else math.nan
            own = {
                "repeat": repeat,
                "metric": cell.run.metric,
                "score": each.metrics[cell.run.metric],
            }
            rows.append(
                names | own | {"size": len(panel), "train_seconds": seconds} | later | scores
            )
    return rows
