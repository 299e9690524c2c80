"""The rows of a CSV: one for each cell, or one for each of its repeats. NaN means undefined."""

import math
from typing import Any

from fsbench.analysis.cells import Cell
from fsbench.analysis.comparisons import Lead, Standing, against_reference, standings
from fsbench.analysis.outline import Outline
from fsbench.analysis.statistics import Estimate
from fsbench.outcomes.classes import METRICS
from fsbench.outcomes.registry import METRIC_NAMED
from fsbench.study.plan.panel_rules import OwnSet

Row = dict[str, Any]

RECOVERY = ("power", "fdr", "power_forgiving", "fdr_forgiving")
NETWORK_SCORES = ("accuracy", "precision", "recall", "f1", "fs_score", "s_score")
# Every column of a cell, in the order in which scripts find them. A new one goes last.
CELL_COLUMNS = (
    *("data", "method", "variant", "top", "classifier", "repeats"),
    *("accuracy", "std", "ci_low", "ci_high", "balanced_accuracy"),
    *("precision", "recall", "f1", "auc"),
    *("permutations", "chance_accuracy"),
    *("best", "behind_best", "behind_low", "behind_high", "p_value", "p_holm"),
    *("jaccard", "nogueira", "nogueira_low", "nogueira_high", "train_seconds"),
    *("true_found", "true_features", "tied", "split", "seed", "device", "shortcuts"),
    "networks",
    *(f"{network}_{name}" for network in ("chosen", "best") for name in NETWORK_SCORES),
    *("published_accuracy", "published_fs_score", "published_s_score"),
    *("metric", "score", "score_low", "score_high", "guess", "own_set", "prepare"),
    *("log_loss", "brier", "r2", "rmse", "spearman", "c_index", "chance_score"),
    *("reference", "gap", "gap_low", "gap_high", "p_reference", "false_found", *RECOVERY),
    "nmi",
)
EVERY_METRIC = tuple(dict.fromkeys([*METRICS, *METRIC_NAMED]))
REPEAT_METRICS = sorted([*EVERY_METRIC, *RECOVERY], key=lambda name: name == "nmi")
TEST_COLUMNS = (
    *("method", "reference", "top", "classifier", "wins", "ties", "losses"),
    *("gap", "gap_low", "gap_high", "p"),
)


def in_order(row: Row) -> Row:
    """Return a cell's row with its columns in their order, and any others last."""
    return {column: row[column] for column in CELL_COLUMNS if column in row} | row


def _names(cell: Cell) -> Row:
    return cell.run.names | {"top": cell.size, "classifier": "+".join(cell.classifiers)}


def _setting(cell: Cell) -> Row:
    return {"own_set": isinstance(cell.rule, OwnSet), "prepare": ",".join(cell.run.steps)}


def score_row(cell: Cell) -> Row:
    """Return what can be said of a cell by itself."""
    row = _names(cell) | _setting(cell) | {name: cell.mean(name) for name in EVERY_METRIC}
    row |= {"repeats": cell.repeats, "metric": cell.metric.name, "score": cell.mean()}
    row["std"] = float(cell.scores("accuracy").std(ddof=1)) if cell.repeats > 1 else math.nan
    row["ci_low"], row["ci_high"] = cell.interval("accuracy")
    row["score_low"], row["score_high"] = cell.interval()
    if cell.run.data.informative is not None:
        row |= {"true_found": cell.true_found, "true_features": cell.true_features}
    return in_order(row | {"guess": cell.chance()})


def cell_rows(outline: Outline) -> list[Row]:
    """Return each cell's scores, with its standing among the others."""
    cells, results = outline.measured, outline.results
    standing_of, lead_of = standings(cells), against_reference(cells, results.reference)
    return [
        in_order(
            score_row(cell) | _details(cell, standing_of.get(cell)) | _lead(cell, lead_of.get(cell))
        )
        for cell in cells
    ]


def _details(cell: Cell, standing: Standing | None) -> Row:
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
        "split": str(cell.run.proportions),
        "seed": cell.run.protocol.seed,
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


def head_to_head_rows(outline: Outline) -> list[Row]:
    """Return each method against the reference, at each size and for each classifier."""
    rows = []
    for classifiers, across in outline.across_by_classifier.items():
        for it in across.head_to_heads:
            names = (it.cell.label, it.reference.label, it.top, "+".join(classifiers))
            figures = (it.wins, it.ties, it.losses, it.gap.value, it.gap.low, it.gap.high, it.gap.p)
            rows.append(dict(zip(TEST_COLUMNS, (*names, *figures), strict=True)))
    return rows


def repeat_rows(outline: Outline) -> list[Row]:
    rows = []
    for cell in outline.measured:
        names, scores = _names(cell), {m: cell.scores(m) for m in REPEAT_METRICS}
        for repeat, panel in enumerate(cell.panels):
            own = {
                "repeat": repeat,
                "metric": cell.metric.name,
                "score": float(scores[cell.metric.name][repeat]),
                "size": len(panel),
                "train_seconds": cell.selections[repeat].seconds if cell.selections else math.nan,
            }
            measured = {name: float(values[repeat]) for name, values in scores.items()}
            rows.append(names | own | _setting(cell) | measured)
    return rows
