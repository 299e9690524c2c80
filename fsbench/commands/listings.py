"""The rows that `train`, `evaluate` and `methods` print."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fsbench.analysis.cells import EVALUATE_COLUMNS, Cell, cell_rows, measured_cells
from fsbench.analysis.statistics import wilson
from fsbench.commands.evaluate import Validation
from fsbench.selectors.registry import BUILT_IN
from fsbench.study.descriptions import describe
from fsbench.study.parameter_text import labels
from fsbench.study.results import Run

Row = dict[str, Any]


def training_rows(runs: Sequence[Run]) -> list[Row]:
    rows = []
    for run in runs:
        fits = [fit for of_size in run.selections.values() for fit in of_size]
        rows.append(
            {
                "data": run.data.name,
                "method": run.method,
                "variant": run.variant,
                "repeats": len(run.splits),
                "split": str(run.shares),
                "seconds_per_fit": float(np.mean([fit.seconds for fit in fits])),
                "device": "; ".join(sorted({fit.environment["device"] for fit in fits})),
            }
        )
    return rows


def evaluation_rows(validation: Validation) -> list[Row]:
    """The contract's columns; with permutations, the chance level and the p-value after them."""
    rows = []
    results = validation.results
    for cell, full in zip(measured_cells(results), cell_rows(results), strict=True):
        row = {column: full[column] for column in EVALUATE_COLUMNS}
        if validation.has_one_test_set:
            row["ci_low"], row["ci_high"] = wilson(cell.mean(), len(cell.run.splits[0].test))
        if shuffled := validation.shuffled.get(cell.label):
            chance = np.array([Cell(run, cell.top, cell.classifiers).mean() for run in shuffled])
            row["permutations"], row["chance_accuracy"] = len(chance), float(chance.mean())
            row["p_value"] = float((1 + (chance >= cell.mean()).sum()) / (1 + len(chance)))
        rows.append(row)
    return rows


def brief_evaluation(rows: Sequence[Row]) -> list[Row]:
    """In per cent, and narrow enough for a terminal."""

    def percent(value: float) -> str:
        return "–" if np.isnan(value) else f"{100 * value:.1f}"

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


def method_rows(names: Sequence[str]) -> list[Row]:
    """A default of `auto` follows the data's shape."""
    return [
        {
            "method": method.name,
            "about": method.about,
            "ranking": method.ranking,
            "parameters": " ".join(
                labels({key: "auto" if v is None else v for key, v in method.defaults.items()})
            ),
            "presets": " ".join(method.presets),
            "tuned": " ".join(method.grid),
        }
        for method in map(describe, names or BUILT_IN)
    ]
