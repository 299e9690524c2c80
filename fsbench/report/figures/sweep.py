"""The score against a hyperparameter that a study swept."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from fsbench.analysis.cells import Cell
from fsbench.analysis.outline import Outline
from fsbench.core.grouping import grouped
from fsbench.report.figures.accuracy import featured_title
from fsbench.report.figures.style import (
    MethodStyle,
    add_legend,
    article_panels,
    method_styles,
    short,
)
from fsbench.report.phrases import metric_heading

Curves = Mapping[str, list[tuple[float, Cell]]]


@dataclass(frozen=True)
class Sweep:
    parameter: str
    curves: Mapping[str, Curves]  # by data set, and then by what else the runs differ in


def _numbers(cell: Cell) -> Iterator[tuple[str, float]]:
    """A variant states only what differs from the default, so the values come from the fits."""
    settings = {
        f"{name}.{k}": v
        for name in cell.classifiers
        for k, v in cell.run.evaluations[cell.rule, name][0].params.items()
    }
    for name, value in ({**cell.selections[0].params} | {**cell.run.params} | settings).items():
        value = value[0] if isinstance(value, list | tuple) and len(value) == 1 else value
        if isinstance(value, int | float) and not isinstance(value, bool):
            yield name, float(value)


def find_sweep(outline: Outline) -> Sweep | None:
    """Return the numeric hyperparameter that takes the most values within one method."""
    points = [
        (name, value, c)
        for d in outline.datasets
        for c in outline.featured_cells(d.name)
        for name, value in _numbers(c)
    ]
    stated = {name for *_, cell in points for name in cell.run.stated}
    families = grouped(
        (p for p in points if p[0] in stated), lambda p: (p[0], p[2].data, p[2].run.method)
    )
    counts = {key: len({value for _, value, _ in same}) for key, same in families.items()}
    if max(counts.values(), default=0) < 2:
        return None
    parameter = max(counts, key=counts.__getitem__)[0]
    curves: dict[str, dict[str, list[tuple[float, Cell]]]] = {}
    for key in (key for key in families if key[0] == parameter and counts[key] > 1):
        for _, value, cell in sorted(families[key], key=lambda point: point[1]):
            rest = [
                word for word in cell.run.variant.split() if not word.startswith(f"{parameter}=")
            ]
            curves.setdefault(cell.data, {}).setdefault(
                " ".join([cell.run.method, *rest]), []
            ).append((value, cell))
    return Sweep(parameter, curves)


def sweep_curves(outline: Outline, sweep: Sweep) -> Figure:
    sets = [data for data in outline.datasets if data.name in sweep.curves]
    figure, panels = article_panels([featured_title(outline, data) for data in sets])
    styles: Mapping[str, MethodStyle] = method_styles(
        list({label: None for each in sweep.curves.values() for label in each})
    )
    for axes, data in zip(panels, sets, strict=True):
        metric, curves = outline.metric(data.name), sweep.curves[data.name]
        values = sorted({value for points in curves.values() for value, _ in points})
        for label, points in curves.items():
            x, y = [values.index(value) for value, _ in points], [cell.mean() for _, cell in points]
            low, high = metric.factor * np.transpose([cell.interval() for _, cell in points])
            axes.vlines(x, low, high, color=styles[label].colour, alpha=0.35, lw=1.2)
            axes.plot(x, metric.factor * np.array(y), lw=1.2, **styles[label].line)
        axes.set_xticks(
            range(len(values)), [f"{value:g}" for value in values], rotation=90 * (len(values) > 6)
        )
        axes.set(xlabel=short(sweep.parameter), ylabel=metric_heading(metric))
        axes.grid(axis="y")
    add_legend(figure, styles)
    return figure
