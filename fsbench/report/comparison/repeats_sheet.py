"""NAME-repeats.csv: each repeat's scores, with all that it takes to rebuild the report from them.

Beside the scores, a row has the digest of its split, its panel, and a `context` in JSON. A cell's
first row holds the whole context, and each later row only what differs from the row before.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ConfigDict

from fsbench.analysis.cell_rows import CELL_COLUMNS, repeat_rows
from fsbench.analysis.cells import Cell, LossCurve
from fsbench.analysis.comparisons import pairs_rows
from fsbench.analysis.outline import Outline
from fsbench.report.comparison.data_facts import DataFacts, data_facts
from fsbench.report.comparison.tuning_text import tuning_summary
from fsbench.report.sheets import sheet
from fsbench.store.records import Result

FORMAT = 1
BOOTSTRAP_DECIMALS = 7


@dataclass(frozen=True)
class SavedFit:
    """What a report says of one fit of a selector or of a predictor."""

    params: dict[str, Any]
    environment: dict[str, str]
    tuning: dict[str, Any] = field(default_factory=dict)


class Context(BaseModel):
    """What one row needs beside its scores."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    # Of the study:
    reference: str
    margin: float
    is_from_store: bool
    latex: dict[str, str]
    # Of the data set:
    data: str
    digests: tuple[str, str]
    shape: tuple[int, int]
    facts: DataFacts
    credit: str
    covariates: list[str]
    informative: list[int] | None
    protocol: str  # empty for one given test set
    shares: tuple[float, float]
    seed: int
    # Of the run:
    method: str
    variant: str
    title: str
    params: dict[str, Any]
    citation: str
    shortcuts: list[str]
    steps: list[str]
    # Of the cell:
    rule: str
    top: int
    classifier: str
    correction: float
    chance: dict[str, float]  # by metric
    trials: dict[str, float]
    tied: float
    loss_curve: LossCurve | None
    consensus_panel: list[tuple[str, float]]
    # Of the repeat:
    test_rows: int
    selector: SavedFit | None
    predictor: SavedFit
    chosen: int | None
    bootstrap: dict[str, list[float]]  # by metric, where tests pair the rows of one test set


def repeats_sheet(outline: Outline) -> str:
    rows = repeat_rows(outline)
    if outline.classifiers:  # a planted study has no predictor, and no splits
        facts = {name: data_facts(run) for name, run in outline.run_on.items()}
        more = (it for c in outline.measured for it in _further_columns(outline, c, facts[c.data]))
        rows = [row | each for row, each in zip(rows, more, strict=True)]
    return sheet(rows, CELL_COLUMNS[:5], exact=rows[0] if rows else ())


def _further_columns(outline: Outline, cell: Cell, facts: DataFacts) -> Iterator[dict[str, str]]:
    shared, before = _of_cell(outline, cell), dict[str, str]()
    for repeat, own in enumerate(_of_repeats(outline, cell, list(shared["chance"]))):
        context = Context.model_validate(shared | own | {"facts": facts}).model_dump()
        texts = {name: _json(value) for name, value in context.items()}
        changed = {name: context[name] for name in texts if texts[name] != before.get(name)}
        yield {
            "split_id": cell.run.splits[repeat].digest,
            "panel": " ".join(map(str, cell.panels[repeat])) if cell.is_selection else "",
            "context": _json(changed) if changed else "",
        }
        before = texts


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def _of_cell(outline: Outline, cell: Cell) -> dict[str, Any]:
    run, data, results = cell.run, cell.run.data, outline.results
    metrics = [run.metric, *([] if math.isnan(cell.mean("accuracy")) else ["accuracy"])]
    is_featured = cell.is_selection and cell.top and cell.top in outline.featured_sizes(cell.data)
    return {
        "reference": results.reference,
        "margin": results.margin,
        "is_from_store": outline.is_from_store,
        "latex": outline.latex,
        "data": data.name,
        "digests": (data.digest, data.fingerprint),
        "shape": data.shape,
        "credit": data.credit,
        "covariates": data.covariate_names,
        "informative": None if data.informative is None else data.informative.tolist(),
        "protocol": run.protocol.name,
        "shares": (run.proportions.train, run.proportions.validation),
        "seed": run.protocol.seed,
        **{name: getattr(run, name) for name in ("method", "variant", "title", "params")},
        **{name: getattr(run, name) for name in ("citation", "shortcuts", "steps")},
        "rule": type(cell.rule).__name__,
        "top": cell.top,
        "classifier": cell.classifiers[0],
        "correction": cell.correction,
        "chance": {name: cell.chance(name) for name in metrics},
        "trials": {name: cell.trials(name) for name in metrics},
        "tied": cell.tied,
        "loss_curve": cell.loss_curve,
        "consensus_panel": cell.consensus_panel if is_featured else [],
    }


def _of_repeats(outline: Outline, cell: Cell, metrics: list[str]) -> Iterator[dict[str, Any]]:
    bootstraps = {name: _bootstraps(outline, cell, name) for name in metrics}
    for repeat, evaluation in enumerate(cell.evaluations()):
        fit = cell.selections[repeat] if cell.selections else None
        yield {
            "test_rows": len(cell.run.splits[repeat].test),
            "selector": fit and _saved(fit),
            "predictor": _saved(evaluation),
            "chosen": fit and fit.chosen,
            "bootstrap": {name: it[repeat] for name, it in bootstraps.items() if repeat < len(it)},
        }


def _saved(fit: Result) -> SavedFit:
    tuning = dict(tuning_summary(fit.tuning)) if fit.tuning else {}
    return SavedFit(dict(fit.params), dict(fit.environment), tuning)


def _bootstraps(outline: Outline, cell: Cell, metric: str) -> list[list[float]]:
    """Return the bootstrap scores of each repeat that some test pairs row by row."""
    on_data = (other for other in outline.measured if other.data == cell.data)
    shortest = min(on_data, key=lambda other: other.repeats)
    if not pairs_rows(cell, shortest, metric=metric):
        return []
    repeats = cell.repeats if cell.run.protocol.has_one_test_set else 1
    return cell.drawn_each(cell.test_counts(), metric, repeats).round(BOOTSTRAP_DECIMALS).tolist()
