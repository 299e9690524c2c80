"""Computing and writing every file of a report."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from fsbench.analysis.cells import EVALUATE_COLUMNS, FURTHER_COLUMNS, cell_rows
from fsbench.analysis.outline import Outline
from fsbench.core.files import write_file
from fsbench.core.text import csv_text
from fsbench.report.document import one_line
from fsbench.report.figures.gallery import draw_gallery
from fsbench.report.formats.html import html
from fsbench.report.formats.latex import latex
from fsbench.report.formats.markdown import linked_pictures, markdown
from fsbench.report.formats.terminal import terminal_lines
from fsbench.report.layouts import compose, main_part
from fsbench.report.papers.bfs_tables import TEST_COLUMNS, front_columns, front_tests, fronts_of
from fsbench.report.verdict import verdict
from fsbench.study.results import Results

FURTHER_DIGITS = 6  # the columns of `evaluate` keep every digit, as that command prints them


def build_report(
    results: Results, out: Path, command: str
) -> tuple[list[Path], list[str], list[str]]:
    """The files written, the verdict, and the terminal's lines."""
    name, outline = results.name, Outline(results)
    words, main = [one_line(line) for line in verdict(outline)], main_part(outline)
    gallery = draw_gallery(outline, out / name)
    blocks = compose(outline, words, main, gallery, command)
    texts = {
        f"{name}.csv": _cells_csv(results),
        f"{name}.md": markdown(blocks),
        f"{name}.tex": latex(blocks),
        f"{name}.html": html(name, blocks),
    }
    if results.layout == "bfs":
        for test in front_tests(fronts_of(results)):
            texts[f"{name}-{test.name}.csv"] = _csv(TEST_COLUMNS, test.rows())
    _remove_stale_figures(out, name, gallery.files)
    for file_name, text in texts.items():
        write_file(out / file_name, text)
    terminal = [line for table in main.terminal for line in ["", *terminal_lines(table)]][1:]
    return [*(out / file_name for file_name in texts), *gallery.files], words, terminal


def _cells_csv(results: Results) -> str:
    rows, columns = cell_rows(results), [*EVALUATE_COLUMNS, *FURTHER_COLUMNS]
    if results.layout == "bfs":
        fronts = {(f.run.data.name, f.run.method, f.run.variant): f for f in fronts_of(results)}
        columns += front_columns(None)
        for row in rows:
            row |= front_columns(fronts.get((row["data"], row["method"], row["variant"])))
    return _csv(columns, ([row[column] for column in columns] for row in rows))


def _csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def rounded(column: str, value: object) -> object:
        is_long = isinstance(value, float) and column not in EVALUATE_COLUMNS
        return float(f"{value:.{FURTHER_DIGITS}g}") if is_long else value

    return csv_text([columns, *(list(map(rounded, columns, row)) for row in rows)])


def _remove_stale_figures(out: Path, name: str, current: Sequence[Path]) -> None:
    """Only what the previous report showed is ours: the folder may hold other figures too."""
    kept = {path.name.lower() for path in current}  # some file systems ignore case
    with suppress(OSError):
        for picture in linked_pictures((out / f"{name}.md").read_text("utf-8", "replace")):
            if picture.lower() not in kept:
                for suffix in (".png", ".pdf"):
                    (out / name / picture).with_suffix(suffix).unlink(missing_ok=True)
