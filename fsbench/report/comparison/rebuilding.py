"""A study rebuilt from NAME-repeats.csv files alone, with no store, data or plug-in."""

import csv
import json
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fsbench.analysis.cell_rows import REPEAT_METRICS
from fsbench.analysis.cells import Cell, LossCurve, measured_cells
from fsbench.analysis.outline import Outline, distinct
from fsbench.core.errors import InputError, unknown, warn
from fsbench.core.files import protect
from fsbench.core.grouping import grouped, partition
from fsbench.data.split_proportions import SplitProportions
from fsbench.data.summary import AbsentValues
from fsbench.outcomes.registry import METRIC_NAMED
from fsbench.outcomes.target import Target
from fsbench.protocols.base import OneSplit, Protocol
from fsbench.protocols.registry import PROTOCOLS
from fsbench.protocols.splitting import Split
from fsbench.report.comparison.data_facts import DescribedData
from fsbench.report.comparison.repeats_sheet import FORMAT, Context
from fsbench.report.phrases import listing
from fsbench.store.records import Evaluation, Selection
from fsbench.study.plan import panel_rules
from fsbench.study.plan.panel_rules import PanelRule
from fsbench.study.results import Results, Run

NAME = "rebuilt"  # any other could be that of the report whose sheet is being read
CELL_KEY = ("data", "method", "variant", "top", "classifier", "own_set", "prepare")
RULES = {
    name: getattr(panel_rules, name)
    for name in ("Top", "RandomPanels", "OwnSet", "Everything", "CovariatesOnly")
}
NO_ROWS = np.zeros(0, np.int64)


class SavedRepeat(NamedTuple):
    file: Path
    context: Context
    metric: str
    scores: dict[str, float]
    seconds: float
    split_id: str
    panel: np.ndarray


Repeats = Sequence[SavedRepeat]  # of one cell, in order


@dataclass(frozen=True)
class SavedSplit(Split):
    """A split of which only the digest and the number of test rows are known."""

    split_id: str

    @property
    def digest(self) -> str:
        return self.split_id


@dataclass(frozen=True, eq=False)
class SavedCell(Cell):
    """A cell that reads from its rows whatever another works out from the data or the fits."""

    saved: Mapping[str, Repeats]  # by classifier

    @property
    def context(self) -> Context:
        return min((self.saved[name] for name in self.classifiers), key=len)[0].context

    @cached_property
    def correction(self) -> float:
        return self.context.correction

    def chance(self, metric: str = "") -> float:
        return self.context.chance.get(metric or self.run.metric, math.nan)

    def trials(self, metric: str = "") -> float:
        return self.context.trials[metric or self.run.metric]

    def can_resample(self, metric: str = "") -> bool:
        firsts = (self.saved[name][0].context for name in self.classifiers)
        return all((metric or self.run.metric) in first.bootstrap for first in firsts)

    @property
    def has_predictions(self) -> bool:
        return False

    def test_counts(self) -> np.ndarray:
        return NO_ROWS  # the same split and seed always give the same bootstrap samples

    def drawn_each(self, counts: np.ndarray, metric: str, repeats: int) -> np.ndarray:
        rows = (row for name in self.classifiers for row in self.saved[name][:repeats])
        return np.array([row.context.bootstrap[metric] for row in rows])

    @property
    def tied(self) -> float:
        return self.context.tied

    @cached_property
    def loss_curve(self) -> LossCurve | None:
        return self.context.loss_curve

    @cached_property
    def consensus_panel(self) -> list[tuple[str, float]]:
        return self.context.consensus_panel


@dataclass(frozen=True)
class SavedOutline(Outline):
    saved: Mapping[tuple[Run, PanelRule], Mapping[str, Repeats]] = field(default_factory=dict)

    @cached_property
    def measured(self) -> list[Cell]:
        return [
            SavedCell(cell.run, cell.rule, cell.classifiers, self.saved[cell.run, cell.rule])
            for cell in measured_cells(self.results)
        ]


def rebuilt(paths: Sequence[Path], reference: str | None, margin: float | None) -> Outline:
    """Return the study that these sheets hold together. The first one gives the defaults."""
    cells = [repeats for path in paths for repeats in _read(path)]
    runs = []
    saved: dict[tuple[Run, PanelRule], Mapping[str, Repeats]] = {}
    for on_data in partition(cells, lambda repeats: repeats[0].context.data):
        _require_agreement(on_data)
        data = _data(on_data[0][0].context)
        for same in partition(on_data, lambda repeats: _run_key(repeats[0].context)):
            by_rule = _merged(same)
            runs.append(run := _run(data, by_rule))
            saved |= {(run, rule): by_classifier for rule, by_classifier in by_rule.items()}
    if reference and not any(run.answers_to(reference) for run in runs):
        raise unknown("reference", reference, [run.label for run in runs])
    contexts = [repeats[0].context for repeats in cells]
    results = Results(
        NAME,
        runs,
        distinct(context.classifier for context in contexts),
        contexts[0].seed,
        reference=reference or contexts[0].reference,
        margin=margin or contexts[0].margin,
    )
    return SavedOutline(
        results,
        saved,
        latex={label: text for each in contexts[::-1] for label, text in each.latex.items()},
        is_from_store=any(context.is_from_store for context in contexts),
    )


def _read(path: Path) -> list[Repeats]:
    protect(path)
    csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}; check --from.") from None
    except (UnicodeError, csv.Error):
        rows = []
    if not rows or not {*CELL_KEY, "context"} <= rows[0].keys():
        raise InputError(
            f"{path} is not the NAME-repeats.csv of a comparison, or it has no `context` column. "
            "Those of the arena, of --plant and of releases up to 0.3 have none; for the last, run "
            "the study again, which reuses its stored cells."
        )
    try:
        cells = partition(rows, lambda row: tuple(row[name] for name in CELL_KEY))
        return [list(_repeats(path, same)) for same in cells]
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{path} is damaged or was edited: each cell needs all its columns, and its repeats "
            "from 0 on. Use the file as fsbench wrote it; whole cells may be left out."
        ) from None


def _repeats(path: Path, rows: Sequence[Mapping[str, str]]) -> Iterator[SavedRepeat]:
    stated: dict[str, object] = {}
    for position, row in enumerate(sorted(rows, key=lambda row: int(row["repeat"]))):
        stated |= json.loads(row["context"] or "{}")
        if stated["format"] != FORMAT:
            raise InputError(f"{path} was written by a newer fsbench; upgrade to read it.")
        context = Context.model_validate(stated)
        panel = np.array(row["panel"].split(), dtype=np.int64)
        if int(row["repeat"]) != position or context.rule not in RULES:
            raise ValueError(position)
        yield SavedRepeat(
            path,
            context,
            METRIC_NAMED[row["metric"]].name,
            {name: float(row[name]) for name in REPEAT_METRICS if row.get(name)},
            float(row["train_seconds"] or "nan"),
            row["split_id"],
            panel,
        )


def _require_agreement(cells: Sequence[Repeats]) -> None:
    """Refuse cells of one data set that cannot be paired repeat by repeat."""
    longest = max(cells, key=len)
    for repeats in cells:
        one, other = longest[0], repeats[0]
        differences = {
            "contents": one.context.digests != other.context.digests,
            "splits": any(a.split_id != b.split_id for a, b in zip(longest, repeats, strict=False)),
            "covariates": one.context.covariates != other.context.covariates,
            "metrics": one.metric != other.metric,
        }
        if what := [name for name, differs in differences.items() if differs]:
            raise InputError(
                f"{listing([one.file, other.file])} cannot be merged: their {what[0]} of "
                f"{one.context.data} differ. Run the studies with the same data options, --seed, "
                "--train-share and --metric, or report each alone."
            )


def _run_key(context: Context) -> tuple[str, ...]:
    return context.method, context.variant, context.title


def _merged(cells: Sequence[Repeats]) -> dict[PanelRule, dict[str, Repeats]]:
    """Return one run's cells by rule and classifier. Of a cell in several files, the longest."""
    first = cells[0][0]
    for other, *_ in cells:
        if (other.context.params, other.context.steps) != (
            first.context.params,
            first.context.steps,
        ):
            raise InputError(
                f"{listing([first.file, other.file])} cannot be merged: their hyperparameters or "
                f"preprocessing of {first.context.method} on {first.context.data} differ. Give "
                "each a `variant` of its own, or report each alone."
            )
    merged: dict[PanelRule, dict[str, Repeats]] = {}
    for same in grouped(cells, lambda it: (it[0].context.top, it[0].context.classifier)).values():
        kept = max(same, key=len)
        context, metric = kept[0].context, kept[0].metric
        pairs = (pair for repeats in same for pair in zip(kept, repeats, strict=False))
        if any(a.scores.get(metric) != b.scores.get(metric) for a, b in pairs):
            warn(
                f"The files differ in the scores of {context.method} on {context.data}; those of "
                f"{kept[0].file} are used."
            )
        merged.setdefault(RULES[context.rule](context.top), {})[context.classifier] = kept
    return dict(sorted(merged.items(), key=lambda pair: pair[0].size or math.inf))


def _data(context: Context) -> DescribedData:
    return DescribedData(
        context.data,
        AbsentValues(context.shape),
        Target.unknown(),
        [],
        covariate_names=context.covariates,
        informative=None if context.informative is None else np.array(context.informative),
        credit=context.credit,
        digests=context.digests,
        facts=context.facts,
    )


def _run(data: DescribedData, cells: Mapping[PanelRule, Mapping[str, Repeats]]) -> Run:
    longest = {rule: max(by_classifier.values(), key=len) for rule, by_classifier in cells.items()}
    repeats = max(longest.values(), key=len)
    context = repeats[0].context
    splits = [
        SavedSplit(NO_ROWS, NO_ROWS, np.arange(r.context.test_rows), r.split_id) for r in repeats
    ]
    proportions = SplitProportions(*context.shares)
    protocol: Protocol = OneSplit(proportions, context.seed, splits[0])
    if context.protocol in PROTOCOLS:
        protocol = PROTOCOLS[context.protocol](proportions, context.seed)
    return Run(
        data,
        context.method,
        context.variant,
        context.params,
        context.citation,
        protocol,
        splits,
        list(cells),
        repeats[0].metric,
        context.shortcuts,
        {rule: list(map(_selection, it)) for rule, it in longest.items() if context.selector},
        {
            (rule, classifier): list(map(_evaluation, each))
            for rule, by_classifier in cells.items()
            for classifier, each in by_classifier.items()
        },
        steps=context.steps,
        title=context.title,
    )


def _selection(row: SavedRepeat) -> Selection:
    """Return a fit whose ranking ends with its panel."""
    context = row.context
    order = row.panel if RULES[context.rule].selects else np.arange(context.top)
    fit = vars(context.selector)
    return Selection(
        order, NO_ROWS, None, {"support": order}, context.chosen, **fit, seconds=row.seconds
    )


def _evaluation(row: SavedRepeat) -> Evaluation:
    return Evaluation(row.scores, NO_ROWS, NO_ROWS, NO_ROWS, **vars(row.context.predictor))
