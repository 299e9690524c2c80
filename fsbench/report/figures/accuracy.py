"""Accuracy against the panel's size, against its stability, and against training time."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from fsbench.analysis.cells import Cell
from fsbench.analysis.outline import Outline, deciding_metric
from fsbench.core.grouping import grouped
from fsbench.data.dataset import Dataset
from fsbench.report.figures.style import (
    INK,
    Look,
    add_legend,
    label_inches,
    plain_log_ticks,
    short,
    short_title,
    small_multiples,
)
from fsbench.report.papers.published import data_title
from fsbench.report.phrases import metric_name

MOST_BANDS = 5  # more would blend into one
BAND_POINTS = 12  # how far beyond the curves a band is shown
MOST_SIZE_TICKS = 7
SHORTEST_SECONDS = 0.001
ALL_FEATURES: dict[str, Any] = {"color": INK, "linestyle": ":", "linewidth": 1.2}


def accuracy_by_size(outline: Outline, looks: Mapping[str, Look]) -> Figure:
    figure, panels = _panels(outline, [short_title(data_title(d.name)) for d in outline.datasets])
    for axes, data in zip(panels, outline.datasets, strict=True):
        metric = deciding_metric(data)
        curves = grouped(outline.selectors(data.name), lambda cell: cell.label)
        leader = max(
            curves, key=lambda name: float(np.mean([c.mean(metric) for c in curves[name]]))
        )
        for label, cells in curves.items():
            sizes, look = [cell.top for cell in cells], looks[label]
            axes.plot(sizes, [100 * cell.mean(metric) for cell in cells], lw=1.2, **look.line)
            if len(curves) <= MOST_BANDS or label in (leader, "random"):
                low, high = 100 * np.transpose([cell.interval(metric) for cell in cells])
                if len(cells) > 1:
                    axes.fill_between(sizes, low, high, color=look.colour, alpha=0.12, lw=0)
                else:
                    axes.vlines(sizes, low, high, color=look.colour, alpha=0.25, lw=6)
        for cell in outline.all_features(data.name):
            axes.axhline(100 * cell.mean(metric), **ALL_FEATURES)
        _keep_curves_legible(axes)
        ticks = _spaced(sorted({cell.top for cell in outline.selectors(data.name)}))
        axes.set(xscale="log", xlabel="Features in the panel, K")
        axes.set_xticks(ticks, map(str, ticks))
        axes.xaxis.set_minor_locator(NullLocator())
    has_all = any(not cell.is_selection for cell in outline.cells)
    add_legend(figure, looks, [Line2D([], [], label="all features", **ALL_FEATURES)] * has_all)
    return figure


def _keep_curves_legible(axes: Axes) -> None:
    """The band of two or three repeats can span 0 to 100, and would flatten every curve."""
    means = np.concatenate([np.asarray(line.get_ydata()) for line in axes.lines])
    low, high = axes.get_ylim()
    axes.set_ylim(max(low, means.min() - BAND_POINTS), min(high, means.max() + BAND_POINTS))


def _spaced(sizes: Sequence[int]) -> list[int]:
    """The sizes that lie far enough apart on a logarithmic axis for their labels."""
    step, ticks = (sizes[-1] / sizes[0]) ** (1 / (MOST_SIZE_TICKS + 1)), [sizes[-1]]
    for size in reversed(sizes[:-1]):
        if size * step <= ticks[-1]:
            ticks.append(size)
    return ticks[::-1]


def accuracy_intervals(outline: Outline, looks: Mapping[str, Look]) -> Figure:
    """A row for each method: every interval stays legible, however many they are."""
    labels = list(looks)
    size = (3.2 if outline.datasets[1:] else 5, 0.9 + 0.17 * len(labels))
    figure, panels = small_multiples(_featured_titles(outline), size, (label_inches(labels), 0.1))
    for axes, data in zip(panels, outline.datasets, strict=True):
        metric = deciding_metric(data)
        for cell in outline.featured_cells(data.name):
            row, look = labels.index(cell.label), looks[cell.label]
            axes.plot(100 * np.array(cell.interval(metric)), [row, row], color=look.colour, lw=1.2)
            axes.plot(100 * cell.mean(metric), row, **look.line)
        for cell in outline.all_features(data.name):
            axes.axvline(100 * cell.mean(metric), **ALL_FEATURES)
        axes.set(xlabel=_axis_label(data), ylim=(len(labels) - 0.4, -0.6), yticks=[])
        spec = axes.get_subplotspec()
        if spec and spec.is_first_col():
            axes.set_yticks(range(len(labels)), map(short, labels))
        axes.grid(axis="x")
    return figure


def accuracy_by_stability(outline: Outline, looks: Mapping[str, Look]) -> Figure:
    figure, panels = _scatter(outline, looks, lambda cell: cell.stability.value)
    for axes in panels:
        axes.set(xlabel="Stability (Nogueira)", xlim=(min(0, axes.dataLim.x0) - 0.06, 1.06))
    return figure


def accuracy_by_time(outline: Outline, looks: Mapping[str, Look]) -> Figure:
    figure, panels = _scatter(outline, looks, lambda cell: max(cell.seconds, SHORTEST_SECONDS))
    for axes in panels:
        low, high = axes.dataLim.intervalx
        axes.set(xlabel="Seconds for one fit", xscale="log")
        axes.set_xlim(low / 2.5, high * 2.5)
        plain_log_ticks(axes.xaxis)
    return figure


def _scatter(
    outline: Outline, looks: Mapping[str, Look], x_of: Callable[[Cell], float]
) -> tuple[Figure, list[Axes]]:
    figure, panels = _panels(outline, _featured_titles(outline))
    for axes, data in zip(panels, outline.datasets, strict=True):
        cells = [cell for cell in outline.featured_cells(data.name) if not np.isnan(x_of(cell))]
        for cell in cells:
            score = 100 * cell.mean(deciding_metric(data))
            axes.plot(x_of(cell), score, ms=7.5, mec="white", mew=0.5, **looks[cell.label].line)
        if not cells:
            axes.text(0.5, 0.5, "not defined", ha="center", transform=axes.transAxes)
            axes.set_yticks([])
        axes.margins(y=0.1)
    add_legend(figure, looks)
    return figure, panels


def _panels(outline: Outline, titles: Sequence[str]) -> tuple[Figure, list[Axes]]:
    figure, panels = small_multiples(titles, (4.6, 3.3) if len(titles) == 1 else (3.0, 2.5))
    for axes, data in zip(panels, outline.datasets, strict=True):
        axes.set_ylabel(_axis_label(data))
        axes.grid(axis="y")
    return figure, panels


def _featured_titles(outline: Outline) -> list[str]:
    return [featured_title(outline, data) for data in outline.datasets]


def featured_title(outline: Outline, data: Dataset) -> str:
    return f"{short_title(data_title(data.name))}, K = {outline.featured_sizes(data.name)[0]}"


def _axis_label(data: Dataset) -> str:
    return f"{metric_name(deciding_metric(data)).capitalize()} (%)"
