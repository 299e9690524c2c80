"""The tables of a comparison: accuracy, the details of each data set, mean ranks and panels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from string import ascii_lowercase

from fsbench.core.grouping import grouped
from fsbench.data.dataset import Dataset
from fsbench.report.cells import Cell, standings
from fsbench.report.document import Column, Entry, Table, number_column, text_column
from fsbench.report.formats.terminal import LONGEST_HEADING, fits
from fsbench.report.outline import Outline, Ranking, deciding_metric, distinct
from fsbench.report.published import data_title
from fsbench.report.statistics import ALPHA
from fsbench.report.wording import (
    MISSING,
    classifier_name,
    counted,
    listing,
    metric_name,
    number,
    p_clause,
    p_value,
    percent,
    seconds,
    sentence,
    span,
)
from fsbench.study.panel import consensus, frequencies
from fsbench.study.results import Results

LEVEL, UNTESTED = "†", "?"


@dataclass(frozen=True)
class Scoreboard:
    """One metric under one classifier. Selectors are marked against the best among `cells`."""

    results: Results
    cells: Sequence[Cell]
    data_names: Sequence[str]
    metric: str = "accuracy"

    @property
    def title(self) -> str:
        classifiers = self.cells[0].classifiers if self.cells else self.results.classifiers
        return f"Test {metric_name(self.metric)} (%), {classifier_name(classifiers)}"

    def by_data_set(self, labels: Sequence[str], with_all: bool = True) -> Table:
        """Data sets as rows, and the selectors under each K."""
        columns = [
            Column(label, [self._entry(data, label, top) for data in self.data_names], f"K = {top}")
            for top in self._sizes
            for label in labels
        ]
        columns += [
            Column(heading, [self._entry(data, label, None) for data in self.data_names])
            for label, heading in (self._all_features.items() if with_all else ())
        ]
        stub = text_column("Data set", map(data_title, self.data_names))
        return self._with_notes(Table(self.title, [stub], columns), labels)

    def by_method(self, labels: Sequence[str]) -> Table:
        """Selectors as rows, and the sizes under each data set: narrower where they are many."""
        columns = [
            Column(
                f"K = {top}",
                [self._entry(data, label, top) for label in labels]
                + [self._entry(data, label, None) for label in self._all_features],
                data_title(data),
            )
            for data in self.data_names
            for top in self._sizes
        ]
        stub = text_column("Method", [*labels, *self._all_features.values()])
        return self._with_notes(Table(self.title, [stub], columns), labels)

    def for_terminal(self, labels: Sequence[str]) -> Table:
        table = self.by_data_set(labels)
        is_cut = any(len(label) > LONGEST_HEADING for label in labels)  # rows have more room
        is_wide = len(labels) > 1 and not fits(table)
        return self.by_method(labels) if is_cut or is_wide else table

    def by_size(self, labels: Sequence[str]) -> Table:
        """A row for each data set and selector, and a column for each of many sizes."""
        rows = [(data, label) for data in self.data_names for label in labels]
        stubs = [
            text_column("Data set", (data_title(data) for data, _ in rows)),
            text_column("Method", (label for _, label in rows)),
        ]
        columns = [
            Column(f"K = {top}", [self._entry(*row, top) for row in rows]) for top in self._sizes
        ]
        for label, heading in self._all_features.items():
            entries = [
                self._entry(data, label, None) if selector == labels[0] else Entry()
                for data, selector in rows
            ]
            columns.append(Column(heading, entries))
        return self._with_notes(Table(self.title, stubs, columns), labels)

    @cached_property
    def _sizes(self) -> list[int]:
        return sorted({cell.top for cell in self.cells if cell.is_selection} or self.results.top)

    @cached_property
    def _all_features(self) -> dict[str, str]:
        labels = (run.label for run in self.results.runs if run.method == "all")
        return {label: label.replace("all", "All features", 1) for label in labels}

    @cached_property
    def _shortcuts(self) -> dict[str, str]:
        used = distinct(shortcut for cell in self.cells for shortcut in cell.run.shortcuts)
        return {
            shortcut: ascii_lowercase[i % 26] * (1 + i // 26) for i, shortcut in enumerate(used)
        }

    @cached_property
    def _repeats(self) -> list[int]:
        """The numbers of repeats, the commonest first."""
        return [count for count, _ in Counter(cell.repeats for cell in self.cells).most_common()]

    @cached_property
    def _entries(self) -> dict[tuple[str, str, int | None], Entry]:
        standing_of, entries = standings(self.cells, self.metric), {}
        for cell in self.cells:
            standing = standing_of.get(cell)
            marks = [self._shortcuts[shortcut] for shortcut in cell.run.shortcuts]
            if (
                standing
                and not standing.is_best
                and not standing.is_beaten
                and self._repeats != [1]
            ):
                marks.insert(0, LEVEL if standing.is_tested else UNTESTED)
            entries[cell.data, cell.label, cell.top if cell.is_selection else None] = Entry(
                percent(cell.mean(self.metric)),
                bold=bool(standing and standing.is_best),
                marks=",".join(marks),
                aside=str(cell.repeats) if cell.repeats != self._repeats[0] else "",
            )
        return entries

    def _entry(self, data: str, label: str, top: int | None) -> Entry:
        if entry := self._entries.get((data, label, top)):
            return entry
        if data in self.results.not_run:
            return Entry("not run")
        runs = (run for run in self.results.runs if (run.data.name, run.label) == (data, label))
        return Entry("failed" if any(run.failure for run in runs) else MISSING)

    def _with_notes(self, table: Table, labels: Sequence[str]) -> Table:
        marks = {mark for row in table.rows for entry in row for mark in entry.marks.split(",")}
        meanings = {
            LEVEL: "Indistinguishable from the best (paired corrected t test, Holm-adjusted "
            f"p ≥ {ALPHA})",
            UNTESTED: "No test against the best: one repeat, or the same gap in every repeat",
            **{letter: shortcut for shortcut, letter in self._shortcuts.items()},
        }
        notes = [self._repeats_note()] if self.cells else []
        notes += [sentence(f"({mark}) {text}") for mark, text in meanings.items() if mark in marks]
        shown = {*labels, *self._all_features}
        on_rows = (run for run in self.results.runs if run.data.name in self.data_names)
        failed = (run for run in on_rows if run.failure and run.label in shown)
        for (label, why), runs in grouped(failed, lambda run: (run.label, run.failure)).items():
            notes.append(
                sentence(f"Failed: {label} on {listing(r.data.name for r in runs)}. {why}")
            )
        not_run = self.results.not_run
        notes += [sentence(f"Not run: {d}. {not_run[d]}") for d in self.data_names if d in not_run]
        return replace(table, notes=notes)

    def _repeats_note(self) -> str:
        usual = counted(self._repeats[0], "repeat")
        if self._repeats == [1]:
            return "One repeat, so there is no interval and no test."
        if len(self._repeats) == 1:
            return f"Mean of {usual}."
        return f"Mean of {usual}, or of as many as in brackets; a test uses the shared ones."


def scoreboards(results: Results, cells: Sequence[Cell], names: Sequence[str]) -> list[Scoreboard]:
    """Accuracy for each classifier, and balanced accuracy too where plain accuracy misleads."""
    boards = []
    for group in grouped(cells, lambda cell: cell.classifiers).values() or [[]]:
        boards.append(Scoreboard(results, group, names))
        if unbalanced := [cell for cell in group if cell.run.data.is_unbalanced]:
            rows = distinct(cell.data for cell in unbalanced)
            boards.append(Scoreboard(results, unbalanced, rows, "balanced_accuracy"))
    return boards


def detail_table(outline: Outline, data: Dataset) -> Table:
    metric = deciding_metric(data)
    cells = [
        cell
        for top in outline.featured_sizes(data.name)
        for cell in sorted(outline.selectors(data.name, top), key=lambda cell: -cell.mean(metric))
    ] + outline.all_features(data.name)
    standing_of = standings(cells, metric)
    p = [p_value(standing_of[c].p_holm) if c in standing_of else MISSING for c in cells]
    stabilities = [cell.stability for cell in cells]
    intervals = (cell.interval(metric) for cell in cells)
    scored = f"{metric_name(metric).capitalize()} (%)"
    columns = [
        number_column(scored, (percent(cell.mean(metric)) for cell in cells)),
        number_column("95% CI", (span(100 * a, 100 * b, ".1f") for a, b in intervals)),
        number_column("p (Holm)", p),
        number_column("Jaccard", (number(cell.jaccard) for cell in cells)),
        number_column("Nogueira", (number(it.value, "z.2f") for it in stabilities)),
        number_column("95% CI", (span(it.low, it.high, "z.2f") for it in stabilities)),
        number_column(
            "Time (s)", (seconds(c.seconds) if c.is_selection else MISSING for c in cells)
        ),
    ]
    notes = []
    if data.informative is not None:
        found = (number(cell.true_found, ".1f") for cell in cells)
        columns.append(number_column(f"True of {len(data.informative)}", found))
    if tied := [c for c in cells if c.tied >= 0.05 and c.run.method != "random"]:
        counts = listing(f"{cell.tied:.1f} of {cell.top} for {cell.label}" for cell in tied)
        notes.append(f"Features that a random tie-break chose, on average: {counts}.")
    if len({cell.repeats for cell in cells}) > 1:
        columns.append(number_column("Repeats", (str(cell.repeats) for cell in cells)))
    stubs = [
        number_column("K", (str(cell.top) for cell in cells)),
        text_column("Method", (cell.label for cell in cells)),
    ]
    return Table(
        f"{data.name}: the selectors in detail, {outline.classifier}", stubs, columns, notes
    )


def rank_table(rankings: Sequence[Ranking], labels: Iterable[str]) -> Table:
    ranked = distinct(label for ranking in rankings for label in ranking.mean_ranks)
    columns = [
        number_column(
            f"K = {ranking.top}",
            (number(ranking.mean_ranks.get(label, float("nan"))) for label in ranked),
        )
        for ranking in rankings
    ]
    notes = [
        f"K = {ranking.top}, {ranking.n_data_sets} data sets: Friedman χ² = {ranking.chi2:.2f}, "
        f"{p_clause(ranking.p)}; critical difference {ranking.critical_difference:.2f}."
        for ranking in rankings
    ]
    if left_out := [label for label in labels if label not in ranked]:
        notes.append(f"Not ranked, for want of a result on every data set: {listing(left_out)}.")
    return Table("Mean rank; 1 is best", [text_column("Method", ranked)], columns, notes)


def panel_table(cells: Sequence[Cell], seed: int) -> Table:
    """The consensus panel of each selector, on one data set and at one size."""
    data, top = cells[0].run.data, cells[0].top
    columns, notes = (
        [],
        ["In brackets: the share of the repeats whose own panel holds the feature."],
    )
    for cell in cells:
        panel, _ = consensus(cell.selections, top, seed)
        share = frequencies(cell.selections, top)
        entries = [Entry(data.feature_names[j], aside=f"{share[j]:.0%}") for j in panel]
        columns.append(Column(cell.label, entries, is_text=True))
    ranks = number_column("Rank", map(str, range(1, top + 1)))
    return Table(f"{data.name}: each method's panel of {top}", [ranks], columns, notes)
