"""The leaderboard, and the tables of ratings beside it."""

import math
from collections.abc import Sequence

from fsbench.analysis.ratings import fewest_sources
from fsbench.arena.board import OVERALL, REFERENCE_RATING, Board, Place
from fsbench.core.wording import counted
from fsbench.report.document import Column, Entry, Table, number_column, text_column
from fsbench.report.phrases import (
    MISSING,
    capitalised,
    listing,
    number,
    p_value,
    percent,
    seconds,
    span,
)

TOO_FEW = "too few tasks"
# The selectors that SelectArena (2026) shares with us, with its names and its published ratings on
# 71 real tables: its leaderboard at commit e65c2d7 of github.com/schaeferbasti/SelectArena.
SELECT_ARENA = {
    "rf": ("RFImportance", 1295),
    "lassonet": ("LassoNet", 1292),
    "treeshap": ("SHAP", 1269),
    "elastic-net": ("ElasticNet", 1244),
    "mi": ("MI", 1236),
    "lasso": ("Lasso", 1219),
    "anova": ("F-Test", 1219),
    "mrmr": ("mRMR", 1189),
    "relieff": ("(R)ReliefF", 1186),
    "random": ("Random", 1000),
    "laplacian": ("LaplacianScore", 968),
}


def board_name(board: Board) -> str:
    if board.title != OVERALL:
        return capitalised(board.title)
    return "Recovery" if board.is_of_recovery else "Prediction"


def has_too_few_tasks(board: Board) -> bool:
    return len(board.sources) < fewest_sources(board.tests)


def _names(board: Board) -> Column:
    entries = [Entry(p.label, aside="new" if p.is_new else "") for p in board.places]
    return Column("Method", entries, is_text=True)


def _rating(place: Place | None) -> Entry:
    if place is None:
        return Entry(MISSING)
    return Entry(number(place.rating.value, ".0f"), bold=place.is_ahead)


def _time(place: Place) -> str:
    return MISSING if math.isnan(place.seconds) else seconds(place.seconds)


def leaderboard(board: Board, title: str = "", *, is_brief: bool = False) -> Table:
    """Return a board's table. `is_brief` leaves out what a terminal has no room for."""
    places = board.places

    def interval(place: Place) -> str:
        if place.label == board.reference:
            return MISSING
        rating = place.rating
        return TOO_FEW if math.isnan(rating.low) else span(rating.low, rating.high, ".0f")

    columns = [
        Column("Rating", list(map(_rating, places))),
        number_column("95% CI", map(interval, places)),
        number_column("p", (p_value(place.rating.p) for place in places)),
        number_column("Gap", (number(100 * place.gap.value, "+z.1f") for place in places)),
    ]
    if not is_brief:
        columns.append(number_column("Mean rank", (number(p.mean_rank, ".1f") for p in places)))
    if all(task.experiment.data.name.startswith("decoys:") for task in board.tasks):
        columns.append(number_column("Original (%)", (percent(p.true_share) for p in places)))
    if any(math.isfinite(place.stability) for place in places):
        columns.append(number_column("Stability", (number(p.stability, "z.2f") for p in places)))
    columns.append(number_column("Time (s)", map(_time, places)))
    if not is_brief and any(place.sets < len(board.tasks) for place in places):
        columns.append(number_column("Tasks", (str(place.sets) for place in places)))
    title = title or f"{board_name(board)}: {counted(len(board.tasks), 'task')}"
    notes = _notes(board)
    if not is_brief and any(place.is_ahead for place in places):
        notes.append(f"Bold: shown to be ahead of {board.reference}.")
    return Table(title, [_names(board)], columns, notes, bold_means=f"Ahead of {board.reference}")


def _notes(board: Board) -> list[str]:
    score = "the true features found" if board.is_of_recovery else "the test score"
    notes = [
        f"{board.reference} is rated {REFERENCE_RATING:.0f}, and the gap is the mean difference "
        f"from it, in points of {score}."
    ]
    sources = counted(len(board.sources), "independent source")
    if has_too_few_tasks(board):
        notes.append(f"The tasks have {sources}; an interval needs {fewest_sources(board.tests)}.")
    else:
        notes.append(
            f"Confidence intervals and p-values are against it, over {sources}, and allow for the "
            "other rows."
        )
    return notes


def ratings_by(title: str, whole: Board, parts: Sequence[Board]) -> Table:
    columns = []
    for part in parts:
        name = f"K = {part.top}" if part.top else capitalised(part.title)
        entries = [_rating(part.place_of(place.label)) for place in whole.places]
        columns.append(Column(f"{name} ({len(part.tasks)})", entries))
    note = f"Bold: ahead of {whole.reference} after adjustment. In brackets: the number of tasks."
    if few := [
        c.heading for c, part in zip(columns, parts, strict=True) if has_too_few_tasks(part)
    ]:
        note += f" Too few tasks for a test: {listing(few)}."
    return Table(title, [_names(whole)], columns, [note])


def beside_select_arena(board: Board) -> Table | None:
    """Return the selectors whose published ratings are known, with ours on the same scale."""
    from scipy.stats import spearmanr

    places = {label: place for label in SELECT_ARENA if (place := board.place_of(label))}
    if len(places) < len(SELECT_ARENA):
        return None
    published = [rating for _, rating in SELECT_ARENA.values()]
    shift = SELECT_ARENA["random"][1] - places["random"].rating.value
    ours = [place.rating.value + shift for place in places.values()]
    columns = [
        number_column("Published", map(str, published)),
        number_column("Here", (f"{rating:.0f}" for rating in ours)),
    ]
    names = (f"{name} ({label})" for label, (name, _) in SELECT_ARENA.items())
    notes = [
        f"The ranks of these {len(places)} shared selectors correlate at "
        f"{spearmanr(published, ours).statistic:.2f} (Spearman). Random features are at 1000 in "
        "both columns. Compare the order only: the scale depends on the tasks and the rivals.",
        "SelectArena (2026) rates selectors on 71 tables. It shares churn with this track, and "
        "ALLAML with the cohorts. Its SHAP is KernelSHAP, where ours is TreeSHAP.",
    ]
    return Table("Beside SelectArena", [text_column("Selector", names)], columns, notes)
