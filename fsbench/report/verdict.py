"""The verdict in plain words. It calls a method better only where a test says so."""

from fsbench.analysis.cells import Cell, against_best
from fsbench.analysis.outline import MeanRanks, Outline, deciding_metric
from fsbench.analysis.statistics import ALPHA
from fsbench.core.wording import counted
from fsbench.data.dataset import Dataset
from fsbench.report.papers.published import data_title
from fsbench.report.phrases import (
    classifier_name,
    listing,
    metric_name,
    p_clause,
    percent,
    sentence,
)

YARDSTICKS = {"anova": "ANOVA", "random": "random features"}
MOST_NAMED = 3
MOST_DATA_SETS_IN_FULL = 2  # with more, each is judged at one size only


def verdict(outline: Outline) -> list[str]:
    """Short paragraphs: across the data sets, on each of them, and what is missing."""
    results = outline.results
    lines = [_across_data_sets(ranking) for ranking in outline.rankings]
    lines += [_on_data_set(outline, data) for data in outline.datasets]
    if not outline.datasets:
        lines.append("No selector was measured, so there is nothing to compare.")
    elif len(results.classifiers) > 1:
        lines.append(f"Classifier for this verdict: {classifier_name(outline.classifiers)}.")
    if failed := [f"{run.label} on {run.data.name}" for run in results.runs if run.failure]:
        lines.append(f"Failed, and so not judged: {listing(failed, most=MOST_NAMED)}.")
    if results.not_run:
        lines.append(f"Not run: {listing(results.not_run)}.")
    return lines


def _across_data_sets(ranking: MeanRanks) -> str:
    first, *rest = ranks = ranking.mean_ranks
    rest.sort(key=lambda label: label not in YARDSTICKS)
    leaders = [_subject(label) for label in ranks if ranks[label] == ranks[first]]
    opening = (
        f"Across {ranking.n_data_sets} data sets at K = {ranking.top}, "
        f"{listing(leaders, most=MOST_NAMED)} {'share' if leaders[1:] else 'has'} the best mean "
        f"rank ({ranks[first]:.1f} of {len(ranks)})"
    )
    friedman = f"Friedman {p_clause(ranking.p)}"
    if ranking.p >= ALPHA:
        return f"{opening}, but these data cannot tell the methods apart ({friedman})."
    beaten = [_plain(label) for label in rest if ranking.differ(first, label)]
    level = [_plain(label) for label in rest if not ranking.differ(first, label)]
    if not beaten:
        return f"{opening}. The methods differ ({friedman}), but these data cannot tell which."
    doubt = f"; these data cannot tell it from {listing(level, 'or', MOST_NAMED)}" if level else ""
    ahead = listing(beaten, most=MOST_NAMED)
    return f"{opening}. The methods differ ({friedman}): {leaders[0]} ranks above {ahead}{doubt}."


def _on_data_set(outline: Outline, data: Dataset) -> str:
    metric, sizes = deciding_metric(data), outline.featured_sizes(data.name)
    if len(outline.datasets) > MOST_DATA_SETS_IN_FULL:
        sizes = sizes[:1]
    parts = [
        f"{'At' if i else f'On {data_title(data.name)} at'} K = {top}, "
        + judge(outline.selectors(data.name, top), metric)
        for i, top in enumerate(sizes)
    ]
    cells = outline.selectors(data.name) + outline.all_features(data.name)
    return " ".join(filter(None, [*parts, smallest_panel(cells, metric)]))


def judge(group: list[Cell], metric: str) -> str:
    """The best selector at one size, and what can be said of its lead."""
    standings = against_best(group, metric)
    best = standings[group[0]].best
    name, score = _subject(best.label), f"{metric_name(metric)} ({percent(best.mean(metric))}%)"
    # The yardsticks come first, so that a shortened list still names them.
    rivals = sorted(
        (cell for cell in group if cell is not best),
        key=lambda cell: (cell.label not in YARDSTICKS, -cell.mean(metric)),
    )
    if not rivals:
        return f"{name} is the only selector, so nothing is compared with its {score}."
    shares_lead = any(standings[cell].is_best for cell in rivals)
    opening = f"{name} {'ties for' if shares_lead else 'has'} the highest {score}"
    if best.repeats == 1:
        return f"{opening}, but one repeat allows no test: these data cannot tell if it is better."
    beaten = [cell for cell in rivals if standings[cell].is_beaten]
    untested = [cell for cell in rivals if not standings[cell].is_tested]
    level = [cell for cell in rivals if cell not in beaten + untested]
    clauses = []
    if beaten:
        clauses.append(f"it beats {_names(beaten, 'and')}")
    if level:
        clauses.append(f"these data cannot tell it from {_names(level, 'or')}")
    if untested:
        clauses.append(f"no test is possible against {_names(untested, 'or')}")
    return sentence(f"{opening}{': ' if beaten else ', but '}{'; '.join(clauses)}")


def smallest_panel(cells: list[Cell], metric: str) -> str:
    """The smallest size at which a selector is not measurably behind the best cell of any size."""
    if len({cell.top for cell in cells}) < 2:
        return ""
    standings = against_best(cells, metric)
    best = standings[cells[0]].best
    if not any(standing.is_tested for standing in standings.values()):
        return ""
    level = [cell for cell, it in standings.items() if it.is_tested and not it.is_beaten]
    smallest = min([best, *level], key=lambda cell: (cell.top, -cell.mean(metric)))
    if not smallest.is_selection:
        return f"No panel was shown to keep up with all {counted(smallest.top, 'feature')}."
    opening = (
        f"The smallest panel that loses nothing measurable is K = {smallest.top} "
        f"({_subject(smallest.label)}, {percent(smallest.mean(metric))}%)"
    )
    loss = standings[smallest].behind.high
    if not loss > 0:
        return f"{opening}."
    reference = f"{_plain(best.label)} at K = {best.top}" if best.is_selection else "all features"
    return f"{opening}, though it could be up to {percent(min(loss, 1))} points behind {reference}."


def _plain(label: str) -> str:
    return YARDSTICKS.get(label, label)


def _subject(label: str) -> str:
    return "random selection" if label == "random" else _plain(label)


def _names(cells: list[Cell], last: str) -> str:
    return listing((_plain(cell.label) for cell in cells), last, MOST_NAMED)
