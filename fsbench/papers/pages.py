"""The main part of a report in the layout of a paper's table."""

from dataclasses import replace
from functools import partial

from fsbench.analysis.cell_rows import CELL_COLUMNS, cell_rows, in_order
from fsbench.analysis.outline import Outline, featured
from fsbench.papers import bfs_tables, sabce_tables
from fsbench.papers.pareto import LEAST_OBJECTIVE, objective_space, pareto_fronts
from fsbench.papers.published import paper_table
from fsbench.report.comparison.drawings import styles_of
from fsbench.report.comparison.page import MainPart, scores_part, with_footnote
from fsbench.report.comparison.scoreboard import scoreboards
from fsbench.report.document import Block, Drawing, Heading, Paragraph
from fsbench.report.sheets import sheet


def main_part(outline: Outline) -> MainPart:
    """Return the part that the study's layout asks for, with the figure of any fronts."""
    match outline.results.layout:
        case "comparison":
            main = scores_part(outline)
        case "bfs":
            main = _bfs(outline)
        case _:
            main = _sabce(outline)
    return replace(main, drawings=front_drawings(outline))


def front_drawings(outline: Outline) -> list[Drawing]:
    """Return the figures of the Pareto fronts, if any method has them."""
    if not (fronts := bfs_tables.fronts_of(outline.results)):
        return []
    styles = styles_of(outline, [front.run.label for front in fronts])
    caption = (
        "Every network of the first repeat. Filled marks are on their method's Pareto front, and "
        "a ring marks the network chosen on validation rows."
    )
    return [
        Drawing("fronts", partial(pareto_fronts, fronts, styles), "Pareto fronts", caption),
        Drawing(
            "objectives",
            partial(objective_space, fronts, styles),
            "The same networks in the space of the two objectives",
            f"Down and left is better. A value under {LEAST_OBJECTIVE:g} is drawn at that value.",
        ),
    ]


def _sabce(outline: Outline) -> MainPart:
    paper = paper_table(outline.results.layout)
    measured = sabce_tables.measured_tables(outline, paper)
    blocks: list[Block] = [
        Heading("The paper's table"),
        sabce_tables.beside_published(outline, paper),
        Heading("Tests and times"),
        *with_footnote(outline, measured),
        *sabce_tables.time_tables(outline, paper),
    ]
    if others := sabce_tables.other_tables(outline, paper):
        scope = (
            "Here, in the verdict and in the CSV, the best is the best of all selectors, the "
            "paper's included. A row has no bold figure where that one is in the first table."
        )
        blocks += [Heading("Other selectors on the same splits"), Paragraph(scope), *others]
    return MainPart(scores_part(outline).terminal if others else measured, blocks)


def _bfs(outline: Outline) -> MainPart:
    boards = scoreboards(outline.results, outline.cells, outline.data_names)
    curves = [board.by_size(outline.labels or [bfs_tables.CONTROL]) for board in boards]
    blocks: list[Block] = []
    networks = []
    if measured := bfs_tables.fronts_of(outline.results):
        networks = [bfs_tables.chosen_table(measured), bfs_tables.best_table(measured)]
        tests = [test.table() for test in bfs_tables.front_tests(measured)]
        blocks += [Heading("Networks"), *networks, Heading("Tests over the runs"), *tests]
    blocks += [Heading("Accuracy of the selected features"), *with_footnote(outline, curves)]
    sizes = featured(outline.sizes)
    few = [cell for cell in outline.cells if cell.top in sizes or not cell.is_selection]
    boards = scoreboards(outline.results, few, outline.data_names)
    narrow = [board.for_terminal(outline.labels) for board in boards]
    terminal = [*map(bfs_tables.abridged, networks), *narrow]
    return MainPart(terminal, blocks, sheets=_front_sheets(outline))


def _front_sheets(outline: Outline) -> dict[str, str]:
    """Return the cells' sheet with the networks' scores added, and a sheet for each test."""
    fronts = bfs_tables.fronts_of(outline.results)
    front_of = {tuple(front.run.names.values()): front for front in fronts}
    rows = []
    for row in cell_rows(outline):
        front = front_of.get((row["data"], row["method"], row["variant"]))
        rows.append(in_order(row | bfs_tables.front_columns(front)))
    sheets = {".csv": sheet(rows, CELL_COLUMNS)}
    if fronts:
        sheets["-networks.csv"] = sheet(bfs_tables.network_rows(fronts))
        sheets["-runs.csv"] = sheet(bfs_tables.run_rows(fronts))
    for test in bfs_tables.front_tests(fronts):
        tested = [dict(zip(bfs_tables.TEST_COLUMNS, row, strict=True)) for row in test.rows()]
        sheets[f"-{test.name}.csv"] = sheet(tested, bfs_tables.TEST_COLUMNS)
    return sheets
