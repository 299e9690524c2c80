"""The ratings, their cost, and the differences in score behind them."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from fsbench.arena.board import REFERENCE_RATING, Board, Place
from fsbench.arena.tables import board_name
from fsbench.report.figures.panels import heat_map
from fsbench.report.figures.style import GREY, INK, PALETTE, label_inches, plain_log_ticks, short

ROW_INCHES, LABEL_INCHES = 0.21, 0.15
FAN_POINTS = 60  # between the right edge and the names
SHORTEST_SECONDS = 0.0001
LEADER = "#BBBBBB"
LEADER_STYLE = {
    "arrowstyle": "-",
    "lw": 0.5,
    "relpos": (0, 0.5),
    "patchA": None,
    "shrinkB": 0,
}


def _colour(board: Board, place: Place) -> str:
    if place.label == board.reference:
        return INK
    return PALETTE[1] if place.is_new else PALETTE[0]


def ratings_figure(whole: Board, tracks: Sequence[Board]) -> Figure:
    boards, labels = [whole, *tracks], [short(place.label) for place in whole.places]
    size = (
        1 + 1.55 * max(len(boards), 2) + label_inches(labels),
        0.9 + ROW_INCHES * max(len(labels), 4),
    )
    figure = Figure(size, layout="constrained")
    panels = figure.subplots(1, len(boards), sharey=True, squeeze=False)[0]
    for axes, board in zip(panels, boards, strict=True):
        for row, label in enumerate(place.label for place in whole.places):
            if place := board.place_of(label):
                colour, rating = _colour(board, place), place.rating
                axes.plot([rating.low, rating.high], [row, row], color=colour, lw=1.2)
                fill = colour if place.differs else "white"
                axes.plot(rating.value, row, "o", color=colour, mfc=fill, ms=5, mew=1)
        axes.axvline(REFERENCE_RATING, color=GREY, lw=0.8, zorder=1)
        values = [place.rating.value for place in board.places]
        axes.set_xlim(min(values) - 150, max(values) + 200)
        axes.set_title(f"{short(board_name(board))} ({len(board.tasks)})")
        axes.locator_params(axis="x", nbins=3)
        axes.grid()
        axes.tick_params(axis="y", length=0)
    panels[0].set_yticks(range(len(labels)), labels)
    panels[0].set_ylim(len(labels) - 0.4, -0.6)
    figure.supxlabel("Rating", fontsize="medium")
    return figure


def pareto_front(places: Sequence[Place]) -> list[Place]:
    """Return the places that no faster one outrates, fastest first."""
    front: list[Place] = []
    for place in sorted(places, key=lambda each: (_seconds(each), -each.rating.value)):
        if not front or place.rating.value > front[-1].rating.value:
            front.append(place)
    return front


def _seconds(place: Place) -> float:
    return max(place.seconds, SHORTEST_SECONDS)


def spread(heights: np.ndarray, apart: float) -> np.ndarray:
    """Return the nearest heights within 0 to 1 that fall in this order and lie that far apart."""
    from sklearn.isotonic import isotonic_regression

    room = apart * np.arange(len(heights))
    return isotonic_regression(heights + room, y_min=room[-1], y_max=1, increasing=False) - room


def rating_by_time(board: Board) -> Figure:
    """Return the ratings against time, with the Pareto front.

    Each label's line runs level to the right edge and then fans out to a column of names in the
    order of rating, so no two lines cross and no two names overlap.
    """
    places = [place for place in board.places if math.isfinite(place.seconds)]
    front, labels = pareto_front(places), [short(place.label) for place in places]
    size = (5.3 + label_inches(labels), 0.8 + ROW_INCHES * max(len(places), 12))
    figure = Figure(size, layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel="Seconds for one split's fits", ylabel="Rating", xscale="log")
    if not places:
        return figure
    times = list(map(_seconds, places))
    ratings, right = np.array([place.rating.value for place in places]), 2 * max(times)
    low, high = ratings.min() - 15, ratings.max() + 15
    heights = spread((ratings - low) / (high - low), LABEL_INCHES / (size[1] - 0.8))
    for place, label, time, height in zip(places, labels, times, heights, strict=True):
        colour, rating, is_best = _colour(board, place), place.rating.value, place in front
        line = colour if is_best else LEADER
        axes.plot([time, right], [rating, rating], color=line, lw=0.5, zorder=1)
        axes.plot(time, rating, "o", color=colour, mfc=colour if is_best else "white", mew=1)
        axes.annotate(
            f"{label} ({time:.2g} s)" if time < 10 else f"{label} ({time:,.0f} s)",
            (right, rating),
            (FAN_POINTS, height),
            textcoords=("offset points", "axes fraction"),
            va="center",
            color=colour if place.is_new else INK,
            weight="bold" if is_best else "normal",
            annotation_clip=False,
            arrowprops=LEADER_STYLE | {"color": line},
        )
    steps = [(_seconds(place), place.rating.value) for place in front]
    axes.step(*zip(*steps, strict=True), where="post", color=PALETTE[0], lw=1.2, zorder=1.5)
    axes.set(xlim=(min(times) / 2, right), ylim=(low, high))
    plain_log_ticks(axes.xaxis)
    return figure


def gaps_by_set(board: Board) -> Figure:
    labels = [short(place.label) for place in board.places]
    sets = [short(task.name) for task in board.tasks]
    gaps = 100 * np.array([board.gaps(place.label) for place in board.places])
    width = 1.5 + label_inches(sets) + 0.25 * max(len(labels), 8)
    height = 0.5 + 0.75 * label_inches(labels) + 0.17 * max(len(sets), 10)
    figure = Figure((width, height), layout="constrained")
    axes = figure.subplots()
    limit = float(np.nanquantile(np.abs(gaps), 0.8)) or 1
    image = heat_map(axes, gaps.T, "RdBu", -limit, limit)
    axes.set_xticks(range(len(labels)), labels, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(sets)), sets)
    label = f"Difference from {short(board.reference)} (points)"
    figure.colorbar(image, label=label, extend="both", aspect=50, pad=0.02)
    return figure
