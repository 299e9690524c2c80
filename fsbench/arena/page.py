"""The arena's report."""

from collections.abc import Iterator, Sequence
from functools import partial

from fsbench import __version__
from fsbench.arena import figures, rows, tables, words
from fsbench.arena.board import Board, outcome_boards, track_boards
from fsbench.arena.entrants import Arena
from fsbench.core.wording import counted
from fsbench.report.bibliography import bibliography
from fsbench.report.document import (
    Block,
    Bullets,
    Command,
    Drawing,
    Heading,
    Paragraph,
    Report,
    pick,
    section_blocks,
)
from fsbench.report.figures.ranks import critical_differences
from fsbench.report.figures.style import method_styles
from fsbench.report.formats.terminal import report_lines
from fsbench.report.sheets import sheet


def arena_report(arena: Arena, whole: Board, command: str) -> Report:
    study, tracks, outcomes = arena.study, track_boards(arena), outcome_boards(whole)
    findings, drawings = words.findings(arena, whole, tracks), list(_drawings(whole, tracks))
    version = f", version {study.arena.version}" if study.arena.version else ""
    blocks: list[Block] = [Heading(f"Feature selection: {study.name}{version}", 1)]
    blocks += [Heading("Verdict"), *section_blocks(findings)]
    blocks += [Heading("Leaderboard"), tables.leaderboard(whole)]
    played = {title: board for title, board in _played(whole) if board is not whole}
    blocks += [tables.leaderboard(board, title) for title, board in played.items()]
    blocks += pick(drawings, "leaderboard", "time", "ranks")
    if len(whole.sizes) > 1 or len(outcomes) > 1:
        parts = [*map(whole.at, whole.sizes), *outcomes]
        blocks.append(tables.ratings_by("Ratings by panel size and outcome", whole, parts))
    if tracks:
        blocks.append(Heading("Tracks"))
    for track in tracks:
        blocks.append(tables.leaderboard(track))
        if track.title == "tables" and (beside := tables.beside_select_arena(track)):
            blocks.append(beside)
    blocks += pick(drawings, "sets")
    blocks += [Heading("Methods"), *map(Paragraph, words.protocol(arena, whole))]
    blocks += [Heading("Data", 3), Bullets(words.data_lines(arena))]
    if study.arena.version:
        blocks += [Heading("To cite and rerun", 3), Paragraph(words.citation(study, __version__))]
    blocks += [Heading("To rebuild this report", 3), Command(command)]
    sheets = {
        ".csv": sheet(rows.cell_rows(arena)),
        "-leaderboard.csv": sheet(rows.leaderboard_rows(whole)),
        "-boards.csv": sheet(rows.board_rows([whole, *tracks, *outcomes])),
        "-repeats.csv": sheet(rows.repeat_rows(arena)),
        ".bib": bibliography(
            (each.method for each in arena.entrants),
            (each.data for each in arena.entrants if each.task.experiment.data.credit),
        ),
    }
    # A lone newcomer is shown among its rivals on the tasks that it played.
    title, shown = (
        next(iter(played.items())) if played and len(whole.newcomers) == 1 else ("", whole)
    )
    terminal = report_lines([tables.leaderboard(shown, title, is_brief=True)], findings)
    return Report(study.name, blocks, sheets, terminal=terminal)


def _played(whole: Board) -> Iterator[tuple[str, Board]]:
    """Yield each newcomer's board of the tasks that it played, under its title."""
    for label in whole.newcomers:
        board = whole.played_by(label)
        tasks = counted(len(board.tasks), "task")
        yield f"{tables.board_name(board)}: the {tasks} that {label} played", board


def _drawings(whole: Board, tracks: Sequence[Board]) -> Iterator[Drawing]:
    yield Drawing(
        "leaderboard",
        partial(figures.ratings_figure, whole, tracks),
        "Ratings",
        f"Bars are adjusted 95% confidence intervals, and a filled dot differs from "
        f"{whole.reference}. A board with too few tasks has no bars. In brackets: the number of "
        "tasks.",
    )
    yield Drawing(
        "time",
        partial(figures.rating_by_time, whole),
        "Rating against time",
        "The line joins the Pareto front, in bold: the selectors that no faster one outrates. Time "
        "is the median over the tasks, in seconds of one core.",
    )
    shared = whole.played_by(*whole.newcomers)
    if ranking := shared.ranking():
        yield Drawing(
            "ranks",
            partial(critical_differences, [ranking], method_styles([*ranking.mean_ranks])),
            "Critical-difference diagram",
            f"The selectors that played all of {counted(len(shared.tasks), 'task')}, ranked on "
            f"each of their {len(shared.sources)} sources. Further left is better. A bar joins "
            "those that Nemenyi's test cannot tell apart.",
        )
    if whole.reference in whole.rows:
        yield Drawing(
            "sets",
            partial(figures.gaps_by_set, whole),
            "The difference in score on each task",
            "The mean over the splits, sizes and predictors. Blue is better than "
            f"{whole.reference}, and grey did not take part.",
        )
