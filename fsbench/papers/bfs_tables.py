"""The BFS paper's tables, from the networks that each repeat of a run trained."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsbench.analysis.statistics import (
    ALPHA,
    FEWEST_FOR_SHAPIRO,
    FEWEST_FOR_WILCOXON,
    shapiro_p,
    wilcoxon_p,
)
from fsbench.core.wording import counted
from fsbench.papers.published import front_figures, front_source
from fsbench.report.document import Column, Entry, Table, number_column, text_column
from fsbench.report.phrases import MISSING, RECONSTRUCTED, data_title, listing, number, p_value
from fsbench.selectors.bfs.front import Front
from fsbench.study.results import Results, Run

CONTROL = "bfs"
HEADINGS = {
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "fs_score": "FS score",
    "s_score": "S score",
}
TESTED = ("accuracy", "fs_score", "s_score")
NETWORKS = {"chosen": "Chosen on validation rows", "best": "Best of all networks"}
TEST_COLUMNS = ("data", "method", "variant", "network", "metric", "repeats", "p_value", "note")
NETWORK_COLUMNS = ("region", *TESTED, "loss", "penalty", "pareto", "chosen")
TOO_FEW, CONSTANT = "too few runs", "constant"


@dataclass(frozen=True)
class FrontRun:
    """A run whose every repeat trained many networks."""

    run: Run
    repeats: Sequence[Front]

    @property
    def networks(self) -> int:
        return len(self.repeats[0].region)

    def column(self, name: str, repeat: int = 0) -> np.ndarray:
        return self.repeats[repeat].column(name, self.run.data.informative)

    def values(self, network: str, metric: str) -> np.ndarray:
        """Return one value a repeat. "best" takes each score's maximum, as the BFS paper does."""
        by = network if network == "chosen" else metric if "_score" in metric else "accuracy"
        repeats = range(len(self.repeats))
        return np.array([self.column(metric, r)[self.column(by, r).argmax()] for r in repeats])

    def mean(self, network: str, metric: str) -> float:
        return float(self.values(network, metric).mean())

    def published(self, metric: str) -> float:
        return front_figures(self.run.data.name, self.run.method).get(metric, math.nan)


def fronts_of(results: Results) -> list[FrontRun]:
    """Return the fronts that have test accuracies, which are what the paper's tables hold."""
    fronts = (
        (run, [*filter(None, (Front.of(f.details) for f in run.fits))]) for run in results.runs
    )
    return [FrontRun(run, each) for run, each in fronts if each and "accuracy" in each[0].more]


def front_columns(front: FrontRun | None) -> dict[str, float]:
    """Return what a run's rows in the CSV gain; empty cells for a method without a front."""
    return {
        "networks": front.networks if front else math.nan,
        **{
            f"{network}_{metric}": front.mean(network, metric) if front else math.nan
            for network in NETWORKS
            for metric in HEADINGS
        },
        **{f"published_{m}": front.published(m) if front else math.nan for m in TESTED},
    }


def network_rows(fronts: Sequence[FrontRun]) -> list[dict[str, Any]]:
    """Return a row for each network of the first repeat, which is what the figures draw."""
    return [
        front.run.names | dict(zip(NETWORK_COLUMNS, values, strict=True))
        for front in fronts
        for values in zip(*(front.column(name).tolist() for name in NETWORK_COLUMNS), strict=True)
    ]


def run_rows(fronts: Sequence[FrontRun]) -> list[dict[str, Any]]:
    """Return each repeat's scores of its chosen and its best network, which the tables average."""
    return [
        front.run.names
        | {"network": network, "repeat": repeat}
        | dict(zip(HEADINGS, scores, strict=True))
        for front in fronts
        for network in NETWORKS
        for repeat, scores in enumerate(
            np.column_stack([front.values(network, metric) for metric in HEADINGS]).tolist()
        )
    ]


def chosen_table(fronts: Sequence[FrontRun]) -> Table:
    sizes = [
        number_column("Runs", (str(len(front.repeats)) for front in fronts)),
        number_column("Networks", (str(front.networks) for front in fronts)),
    ]
    notes = [
        "Means over the runs, on the test rows. The FS score is the proportion of the importance "
        "that the true features have, known for generated data only; the S score is the proportion "
        "of weights at zero.",
        *_size_notes(fronts),
    ]
    columns = [*_mean_columns(fronts, "chosen", ""), *sizes]
    return Table("The network chosen on validation rows", _stubs(fronts), columns, notes)


def best_table(fronts: Sequence[FrontRun]) -> Table:
    published = [
        number_column(
            HEADINGS[metric], (_published(front, metric) for front in fronts), "Published"
        )
        for metric in TESTED
    ]
    notes = [
        "This looks at the test rows, as the paper does, so it is optimistic: each run gives the "
        "metrics of its most accurate network, and the highest FS score and S score of any.",
        f"Published: the best of 100 networks over 10 runs, from {front_source()}. The text gives "
        "some only roughly (≈) and others not at all, and says that precision, recall and F1 "
        "match the accuracy.",
        *_size_notes(fronts),
    ]
    columns = [*_mean_columns(fronts, "best", "Measured"), *published]
    title = "The best of all networks, picked on the test rows"
    return Table(title, _stubs(fronts), columns, notes)


def _published(front: FrontRun, metric: str) -> str:
    if metric == "accuracy" and "roughly" in front_figures(front.run.data.name, front.run.method):
        return f"≈{front.published(metric):.2f}"
    return number(front.published(metric), ".3f")


def _mean_columns(fronts: Sequence[FrontRun], network: str, group: str) -> list[Column]:
    return [
        number_column(heading, (number(f.mean(network, metric), ".3f") for f in fronts), group)
        for metric, heading in HEADINGS.items()
    ]


def _stubs(fronts: Sequence[FrontRun]) -> list[Column]:
    return [
        text_column("Data set", (data_title(front.run.data.name) for front in fronts)),
        text_column("Method", (front.run.label for front in fronts)),
    ]


def _size_notes(fronts: Sequence[FrontRun]) -> list[str]:
    runs = listing(sorted({len(front.repeats) for front in fronts}), "or")
    networks = listing(sorted({front.networks for front in fronts}), "or")
    notes = [f"Size: {runs} run{'' if runs == '1' else 's'} of {networks} networks."]
    if names := [f.run.data.name for f in fronts if f.run.data.name in RECONSTRUCTED]:
        notes.append(
            f"Reconstructed from the paper's description, so not like for like: {listing(names)}. "
            "The noise has less variance than the signal, which helps methods that see unscaled "
            "data."
        )
    return notes


@dataclass(frozen=True)
class FrontTest:
    """A test of each front's scores over its runs, for the report and for a CSV of its own."""

    name: str
    title: str
    note: str
    fewest: int
    p_of: Callable[[np.ndarray], float]
    samples: Sequence[tuple[FrontRun, dict[tuple[str, str], np.ndarray]]]

    def _outcome(self, sample: np.ndarray) -> tuple[float, str]:
        if np.isnan(sample).any():
            return math.nan, MISSING
        if len(sample) < self.fewest:
            return math.nan, TOO_FEW
        p = self.p_of(sample)
        return p, CONSTANT if math.isnan(p) else ""

    def rows(self) -> list[tuple[Any, ...]]:
        """Return its rows, in the order of TEST_COLUMNS."""
        return [
            (front.run.data.name, front.run.method, front.run.variant, *key, len(sample), *outcome)
            for front, samples in self.samples
            for key, sample in samples.items()
            if MISSING not in (outcome := self._outcome(sample))
        ]

    def table(self) -> Table:
        runs = [len(samples["best", "accuracy"]) for _, samples in self.samples]
        columns = [number_column("Runs", map(str, runs))]
        for network, group in NETWORKS.items():
            for metric in TESTED:
                outcomes = (self._outcome(samples[network, metric]) for _, samples in self.samples)
                entries = [
                    Entry(why.removesuffix(" runs") or p_value(p), bold=p < ALPHA)
                    for p, why in outcomes
                ]
                columns.append(Column(HEADINGS[metric], entries, group))
        notes = [f"Bold: p < {ALPHA}, not adjusted. {self.note}"]
        if min(runs) < self.fewest:
            notes.append(f"Too few runs: this test needs at least {counted(self.fewest, 'run')}.")
        return Table(self.title, _stubs([front for front, _ in self.samples]), columns, notes)


def front_tests(fronts: Sequence[FrontRun]) -> list[FrontTest]:
    keys = [(network, metric) for network in NETWORKS for metric in TESTED]
    controls = {
        front.run.data.name: front
        for front in sorted(fronts, key=lambda front: not front.run.variant)
        if front.run.method == CONTROL
    }

    def gaps(front: FrontRun, network: str, metric: str) -> np.ndarray:
        ours, control = (f.values(network, metric) for f in (front, controls[front.run.data.name]))
        return control[: len(ours)] - ours[: len(control)]

    rivals = [front for front in fronts if controls.get(front.run.data.name, front) is not front]
    tests = [
        FrontTest(
            "shapiro",
            "Shapiro-Wilk test of normality over the runs, p-values",
            "A small p speaks against a normal distribution; a constant score has no test.",
            FEWEST_FOR_SHAPIRO,
            shapiro_p,
            [(front, {key: front.values(*key) for key in keys}) for front in fronts],
        ),
        FrontTest(
            "wilcoxon",
            "Wilcoxon signed-rank test against BFS, p-values",
            "As in the paper, the runs count as independent, though their splits overlap; the "
            "p-values are therefore too small.",
            FEWEST_FOR_WILCOXON,
            wilcoxon_p,
            [(front, {key: gaps(front, *key) for key in keys}) for front in rivals],
        ),
    ]
    return [test for test in tests if test.samples]


def abridged(table: Table) -> Table:
    """Return the table for a terminal: without precision, recall and F1, which follow the
    accuracy."""
    dropped = {heading for metric, heading in HEADINGS.items() if metric not in TESTED}
    kept = (column for column in table.columns if column.heading not in dropped)
    columns = [replace(column, heading=column.heading.removesuffix(" score")) for column in kept]
    return replace(table, columns=columns)
