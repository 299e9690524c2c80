"""Sorted gates, their elbow, and how far elbow panels agree: SABCE's Figures 2, 4, 5, 7 and 8."""

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.grouping import partition
from fsbench.core.ranking import elbow
from fsbench.papers.plots import Analysis
from fsbench.papers.published import published_overlap
from fsbench.report.figures.style import (
    add_legend,
    method_styles,
    plain_log_ticks,
    short,
    small_multiples,
)
from fsbench.store.records import Selection
from fsbench.study.results import Results, Run

OPEN = 0.5


def scores_of(run: Run, fit: Selection) -> np.ndarray:
    scores = fit.details.get("open_probability", fit.scores)
    if scores is None:
        raise InputError(f"{run.method} orders features without scores; choose another method.")
    return np.nan_to_num(scores)


def sorted_gates(results: Results) -> Analysis:
    by_data = partition(results.runs, lambda run: run.data.name)
    figure, panels = small_multiples([short(runs[0].data.name) for runs in by_data], (3.4, 2.7))
    styles = method_styles(list(dict.fromkeys(run.label for run in results.runs)))
    are_probabilities = all("open_probability" in run.fits[0].details for run in results.runs)
    rows = []
    for axes, runs in zip(panels, by_data, strict=True):
        for run in runs:
            curve, style = np.sort(scores_of(run, run.fits[0]))[::-1], styles[run.label]
            size = elbow(curve)
            axes.plot(np.arange(1, len(curve) + 1), curve, color=style.colour, lw=1.3)
            point = (size + 1, curve[min(size, len(curve) - 1)])
            axes.plot(*point, **style.line)
            if len(runs) == 1:
                axes.annotate(f"{size:,}", point, xytext=(5, 6), textcoords="offset points")
            counts = {"open": int((curve > OPEN).sum())} if are_probabilities else {}
            rows.append(run.names | {"features": len(curve), "elbow": size} | counts)
        axes.set(xscale="log", xlabel="Rank of the feature")
        plain_log_ticks(axes.xaxis)
    figure.supylabel("Probability that the gate is open" if are_probabilities else "Score")
    if len(styles) > 1:
        add_legend(figure, styles)
    caption = (
        "One fit, on the first repeat's training rows. A marker is the elbow: the point farthest "
        "from the chord between the curve's ends, on linear axes."
    )
    return Analysis("Sorted scores", caption, figure, rows)


def elbow_overlap(results: Results) -> Analysis:
    runs, rows = results.runs, []
    figure, panels = small_multiples([""] * len(runs), (3.6, 2.8))
    styles = method_styles(list(dict.fromkeys(run.label for run in runs)))
    for axes, run in zip(panels, runs, strict=True):
        chosen = [fit.order[: elbow(scores_of(run, fit))] for fit in run.fits]
        seeds = len(chosen)
        counts = np.bincount(np.bincount(np.concatenate(chosen)), minlength=seeds + 1)[1:]
        overlap = float(counts[-1] / counts.sum())
        is_papers = (run.method, run.variant) == ("sabce", "")
        published = published_overlap(run.data.name) if is_papers else None
        axes.bar_label(axes.bar(range(1, seeds + 1), counts, color=styles[run.label].colour))
        figures = f"overlap {overlap:.3f}" + (f" (published {published})" if published else "")
        axes.set_title(f"{short(run.data.name)}, {short(run.label)}\n{figures}")
        axes.set(xlabel="Seeds whose panel holds the feature", ylabel="Features", ymargin=0.12)
        axes.locator_params(integer=True)
        sizes = {"smallest": min(map(len, chosen)), "largest": max(map(len, chosen))}
        rows.append(
            run.names | {"seeds": seeds} | sizes | {"overlap": overlap, "published": published}
        )
    caption = (
        "Every seed trains on the first repeat's training rows. The overlap is the panels' "
        "intersection over their union."
    )
    return Analysis("Overlap of elbow panels", caption, figure, rows)
