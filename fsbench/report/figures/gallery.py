"""Which figures a study gets, with their captions."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from matplotlib.figure import Figure

from fsbench.analysis.outline import Outline
from fsbench.core.progress import track
from fsbench.report.document import Picture
from fsbench.report.figures import accuracy, panels, pareto, ranks
from fsbench.report.figures.saving import save_figure
from fsbench.report.figures.style import drawing, method_looks
from fsbench.report.papers.bfs_tables import fronts_of
from fsbench.report.phrases import classifier_name

LONGEST_FILE_NAME = 40


@dataclass(frozen=True)
class Drawn:
    name: str
    figure: Figure
    title: str
    caption: str


@dataclass
class Gallery:
    pictures: dict[str, Picture] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)

    def pick(self, *names: str) -> list[Picture]:
        return [self.pictures[name] for name in names if name in self.pictures]


def draw_gallery(outline: Outline, folder: Path) -> Gallery:
    gallery = Gallery()
    with drawing(), track("Drawing the report", None) as advance:
        for drawn in figures_of(outline):
            png, pdf = save_figure(drawn.figure, folder, drawn.name)
            gallery.pictures[drawn.name] = Picture(drawn.title, drawn.caption, png)
            gallery.files += [png, pdf]
            advance(1)
    return gallery


def panel_names(outline: Outline) -> dict[str, str]:
    """For each data set, a name for its figure that is safe and distinct on any file system."""
    names: dict[str, str] = {}
    for data in outline.datasets:
        name = "panel-" + re.sub(r"\W+", "_", data.name, flags=re.ASCII)[:LONGEST_FILE_NAME]
        is_taken = name.lower() in map(str.lower, names.values())
        names[data.name] = f"{name}-{len(names) + 1}" if is_taken else name
    return names


def figures_of(outline: Outline) -> Iterator[Drawn]:
    if not outline.datasets:
        return
    fronts = fronts_of(outline.results)
    measured = {cell.label for cell in outline.cells} | {front.run.label for front in fronts}
    looks = method_looks([label for label in outline.labels if label in measured])
    scored = f"Classifier: {classifier_name(outline.classifiers)}."
    is_crowded = len(looks) > accuracy.MOST_BANDS
    if len(outline.sizes) > 1:
        bands = ", for the leading method and for random features" if is_crowded else ""
        yield Drawn(
            "accuracy",
            accuracy.accuracy_by_size(outline, looks),
            "Accuracy against the number of features",
            f"Bands are corrected 95% intervals{bands}. A wide one runs off the axes, and one "
            f"repeat gives none. {scored}",
        )
    if len(outline.sizes) == 1 or is_crowded:
        yield Drawn(
            "intervals",
            accuracy.accuracy_intervals(outline, looks),
            "Accuracy with its corrected 95% interval",
            f"A dotted line is for all features; one repeat gives no interval. {scored}",
        )
    if outline.rankings:
        yield Drawn(
            "ranks",
            ranks.critical_differences(outline.rankings, looks),
            "Critical-difference diagram",
            "Further left is better. A bar joins methods that these data sets cannot tell apart.",
        )
    if any(not math.isnan(cell.stability.value) for cell in outline.cells):
        yield Drawn(
            "stability",
            accuracy.accuracy_by_stability(outline, looks),
            "Accuracy against stability",
            "Stability is 1 if every repeat picks the same panel, and 0 for random panels.",
        )
    yield Drawn(
        "time",
        accuracy.accuracy_by_time(outline, looks),
        "Accuracy against training time",
        "On a CPU, the seconds of one core. Fits under a millisecond are drawn at a millisecond.",
    )
    if len(looks) > 1:
        yield Drawn(
            "overlap",
            panels.overlaps(outline, list(looks)),
            "Overlap between methods",
            "The mean Jaccard index of two methods' panels on the same split. The diagonal "
            "compares a method's own repeats; grey was not measured.",
        )
    if fronts:
        yield Drawn(
            "fronts",
            pareto.pareto_fronts(fronts, looks),
            "Pareto fronts",
            "Every network of the first repeat. Filled marks are on their method's front, and a "
            "ring marks the network chosen on validation rows.",
        )
    for data, name in panel_names(outline).items():
        cells = outline.featured_cells(data)
        leader = panels.leading_cell(cells)
        part = f"first {panels.MOST_FEATURES} of the " if leader.top > panels.MOST_FEATURES else ""
        yield Drawn(
            name,
            panels.panel_map(cells, outline.results.seed),
            f"{data}: the {part}consensus panel of {leader.label} at K = {leader.top}",
            "Left: how often each method chooses these features. Right: their standardised means "
            "by class, over all rows, with a dot on the highest.",
        )
