"""Sorted gates with their elbow: Figures 2, 4, 5 and 8 of the SABCE paper."""

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.grouping import partition
from fsbench.core.ranking import elbow
from fsbench.report.figures.style import (
    add_legend,
    method_looks,
    plain_log_ticks,
    short,
    small_multiples,
)
from fsbench.report.papers.plots import Analysis, names_of
from fsbench.study.results import Results, Run, Selection

OPEN = 0.5


def scores_of(run: Run, fit: Selection) -> np.ndarray:
    scores = fit.details.get("open_probability", fit.scores)
    if scores is None:
        raise InputError(f"{run.method} orders features without scores; choose another method.")
    return np.nan_to_num(scores)


def analyse(results: Results) -> Analysis:
    by_data = partition(results.runs, lambda run: run.data.name)
    figure, panels = small_multiples([short(runs[0].data.name) for runs in by_data], (3.4, 2.7))
    looks = method_looks(list(dict.fromkeys(run.label for run in results.runs)))
    are_probabilities = all("open_probability" in run.fits[0].details for run in results.runs)
    rows = []
    for axes, runs in zip(panels, by_data, strict=True):
        for run in runs:
            curve, look = np.sort(scores_of(run, run.fits[0]))[::-1], looks[run.label]
            size = elbow(curve)
            axes.plot(np.arange(1, len(curve) + 1), curve, color=look.colour, lw=1.3)
            point = (size + 1, curve[min(size, len(curve) - 1)])
            axes.plot(*point, **look.line)
            if len(runs) == 1:
                axes.annotate(f"{size:,}", point, xytext=(5, 6), textcoords="offset points")
            counts = {"open": int((curve > OPEN).sum())} if are_probabilities else {}
            rows.append(names_of(run) | {"features": len(curve), "elbow": size} | counts)
        axes.set(xscale="log", xlabel="Rank of the feature")
        plain_log_ticks(axes.xaxis)
    figure.supylabel("Probability that the gate is open" if are_probabilities else "Score")
    if len(looks) > 1:
        add_legend(figure, looks)
    caption = (
        "One fit, on the first repeat's training rows. A marker is the elbow: the point farthest "
        "from the chord between the curve's ends, on linear axes."
    )
    return Analysis("Sorted scores", caption, figure, rows)
