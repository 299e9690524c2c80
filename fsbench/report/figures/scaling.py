"""Recovery and time against the number of rows or features, where a study varies one of them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from fsbench.analysis.across_sets import SHORTEST_SECONDS
from fsbench.analysis.outline import Outline
from fsbench.core.grouping import grouped
from fsbench.report.figures.style import (
    PAGE_INCHES,
    MethodStyle,
    add_legend,
    plain_log_ticks,
    short_title,
)

DIMENSIONS = ("rows", "features")


class Series(NamedTuple):
    """Sets of one generator that differ in one dimension."""

    title: str
    dimension: str
    sets: Mapping[int, str]  # by that dimension's size, ascending


def find_series(outline: Outline) -> list[Series]:
    return [*_series_along(outline, 0), *_series_along(outline, 1)]


def _series_along(outline: Outline, axis: int) -> Iterator[Series]:
    known = [data for data in outline.datasets if data.informative is not None]
    families = grouped(known, lambda data: (data.name.partition(":")[0], data.shape[1 - axis]))
    for (name, fixed), same in families.items():
        sets = dict(sorted((data.shape[axis], data.name) for data in same))
        if len(sets) > 1 and name != "decoys":
            title = f"{short_title(name)}, {fixed:,} {DIMENSIONS[1 - axis]}"
            yield Series(title, DIMENSIONS[axis], sets)


def recovery_by_size(
    outline: Outline, series: Sequence[Series], styles: Mapping[str, MethodStyle]
) -> Figure:
    figure = Figure((PAGE_INCHES, 0.1 + 2.2 * len(series)), layout="constrained")
    for each, row in zip(series, figure.subplots(len(series), 2, squeeze=False), strict=True):
        recovery, time = row
        points = [(x, c) for x, name in each.sets.items() for c in outline.featured_cells(name)]
        for label, same in grouped(points, lambda point: point[1].label).items():
            x, cells = zip(*same, strict=True)
            proportions = [100 * cell.true_found / cell.true_features for cell in cells]
            seconds = [max(cell.seconds, SHORTEST_SECONDS) for cell in cells]
            recovery.plot(x, proportions, lw=1.2, **styles[label].line)
            time.plot(x, seconds, lw=1.2, **styles[label].line)
        recovery.set(ylabel=f"True features in the top {cells[0].size:g} (%)", ylim=(-4, 104))
        time.set(ylabel="Seconds for one fit", yscale="log")
        plain_log_ticks(time.yaxis)
        for axes in row:
            axes.set(title=each.title, xlabel=each.dimension.capitalize(), xscale="log")
            axes.set_xticks(list(each.sets), [f"{size:,}" for size in each.sets])
            axes.set_xticks([], minor=True)
            axes.grid(axis="y")
    add_legend(figure, styles)
    return figure
