"""What the panels hold: how often each feature is chosen, its level by class, and overlaps."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from fsbench.analysis.cells import Cell
from fsbench.analysis.outline import Outline
from fsbench.analysis.stability import paired_jaccard
from fsbench.core.matrices import dense
from fsbench.data.dataset import Dataset
from fsbench.numerics.scaling import standardised
from fsbench.outcomes.registry import SURVIVAL
from fsbench.pipeline.preprocessing import Preprocessing
from fsbench.report.figures.accuracy import featured_title
from fsbench.report.figures.style import INK, article_width, label_inches, short

MOST_FEATURES = 20
MOST_CLASSES = 30
SQUARE_INCHES = 0.15


def outcome_classes(data: Dataset) -> tuple[np.ndarray, list[str]]:
    """Return the classes with their names, or else thirds of the outcome."""
    codes = data.outcome.bins(data.y)
    if data.class_names:
        return codes, data.class_names
    levels = ["low", "high"] if codes.max() == 1 else ["low", "middle", "high"][: codes.max() + 1]
    return codes, [f"{level} risk" for level in levels] if data.outcome is SURVIVAL else levels


def class_means(data: Dataset, X: np.ndarray) -> np.ndarray:
    """Return means of these columns, standardised over all rows, (n_columns, n_classes)."""
    codes, names = outcome_classes(data)
    members = np.eye(len(names))[codes]
    return standardised(X).T @ members / members.sum(axis=0).clip(1)


def panel_map(leader: Cell, cells: Sequence[Cell]) -> Figure:
    data = leader.run.data
    panel = leader.consensus.panel[:MOST_FEATURES]
    proportions = np.transpose([cell.consensus.frequency[panel] for cell in cells])
    steps = Preprocessing(tuple(leader.run.steps), tuple(data.blocks.values()))
    X = dense(steps.prepared(data, np.sort(panel)))
    means = class_means(data, X[:, panel.argsort().argsort()])
    highest = means.argmax(axis=1)
    # Of very many classes, those in which some feature is highest come first.
    by_interest = dict.fromkeys([*highest.tolist(), *range(means.shape[1])])
    classes = sorted(list(by_interest)[:MOST_CLASSES])

    features, methods = [short(data.feature_names[j]) for j in panel], [c.label for c in cells]
    names = [short(name) for name in outcome_classes(data)[1]]
    widths = [max(1.7, SQUARE_INCHES * count) for count in (len(cells), len(classes))]
    figure = Figure(
        (
            article_width(sum(widths) + label_inches(features) + label_inches(names) + 0.8),
            SQUARE_INCHES * max(len(panel), 4) + label_inches([*methods, *names]) + 1.15,
        ),
        layout="constrained",
    )
    left, right = figure.subplots(1, 2, width_ratios=widths)
    limit = max(float(np.abs(means).max()), 0.1)
    chosen = heat_map(left, 100 * proportions, "Blues", 0, 100)
    levels = heat_map(right, means[:, classes], "RdBu_r", -limit, limit)
    for axes, image, title in (
        (left, chosen, "Chosen in % of repeats"),
        (right, levels, "Mean, in SD"),
    ):
        bar = axes.inset_axes((0.1, 1 + 0.3 / max(len(panel), 4), 0.8, 0.45 / max(len(panel), 4)))
        figure.colorbar(image, bar, location="top", label=title)
    left.set_xticks(range(len(cells)), map(short, methods), rotation=90)
    left.set_yticks(range(len(panel)), features)
    right.set_xticks(range(len(classes)), [names[c] for c in classes], rotation=90)
    right.set_yticks(range(len(panel)), [names[c] for c in highest])
    right.yaxis.tick_right()
    right.yaxis.set_label_position("right")
    right.set_ylabel("Highest in")
    dots = [classes.index(c) for c in highest]
    right.plot(dots, range(len(panel)), "o", ms=4, mfc="white", mec=INK, mew=0.7)
    return figure


def overlap_matrix(cells: Sequence[Cell]) -> np.ndarray:
    """Return the overlap between methods on the same split, and on the diagonal between repeats."""
    overlap = np.diag([cell.jaccard for cell in cells])
    for i, j in combinations(range(len(cells)), 2):
        overlap[i, j] = overlap[j, i] = paired_jaccard(cells[i].panels, cells[j].panels)
    return overlap


def overlaps(outline: Outline) -> Figure:
    (data,) = outline.datasets
    cells = outline.featured_cells(data.name)
    labels = [short(cell.label) for cell in cells]
    side, room = max(1.2, 0.13 * len(labels)), label_inches(labels)
    figure = Figure((article_width(side + room + 0.7), side + room + 0.4), layout="constrained")
    axes = figure.add_subplot(title=featured_title(outline, data), box_aspect=1)
    image = heat_map(axes, overlap_matrix(cells), "Blues", 0, 1)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_xticks(range(len(labels)), labels, rotation=90)
    figure.colorbar(image, label="Jaccard index")
    return figure


def heat_map(axes: Axes, values: np.ndarray, colours: str, low: float, high: float) -> AxesImage:
    shades = colormaps[colours].with_extremes(bad="#C8C8C8")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return axes.imshow(values, shades, vmin=low, vmax=high, aspect="auto", interpolation="none")
