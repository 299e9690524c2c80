"""How far the elbow panels of several model seeds agree: Figure 7 of the SABCE paper."""

import numpy as np

from fsbench.core.ranking import elbow
from fsbench.report.figures.style import method_looks, short, small_multiples
from fsbench.report.papers.plots import Analysis, names_of
from fsbench.report.papers.plots.gates import scores_of
from fsbench.report.papers.published import published_overlap
from fsbench.study.results import Results


def analyse(results: Results) -> Analysis:
    runs, rows = results.runs, []
    figure, panels = small_multiples([""] * len(runs), (3.6, 2.8))
    looks = method_looks(list(dict.fromkeys(run.label for run in runs)))
    for axes, run in zip(panels, runs, strict=True):
        chosen = [fit.order[: elbow(scores_of(run, fit))] for fit in run.fits]
        seeds = len(chosen)
        counts = np.bincount(np.bincount(np.concatenate(chosen)), minlength=seeds + 1)[1:]
        overlap = float(counts[-1] / counts.sum())
        published = published_overlap(run.data.name) if run.label == "sabce" else None
        axes.bar_label(axes.bar(range(1, seeds + 1), counts, color=looks[run.label].colour))
        figures = f"overlap {overlap:.3f}" + (f" (published {published})" if published else "")
        axes.set_title(f"{short(run.data.name)}, {short(run.label)}\n{figures}")
        axes.set(xlabel="Seeds whose panel holds the feature", ylabel="Features", ymargin=0.12)
        axes.locator_params(integer=True)
        sizes = {"smallest": min(map(len, chosen)), "largest": max(map(len, chosen))}
        rows.append(
            names_of(run) | {"seeds": seeds} | sizes | {"overlap": overlap, "published": published}
        )
    caption = (
        "Every seed trains on the first repeat's training rows. The overlap is the panels' "
        "intersection over their union."
    )
    return Analysis("Overlap of elbow panels", caption, figure, rows)
