import csv
import shutil
from dataclasses import replace
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from fsbench.analysis.cell_rows import CELL_COLUMNS, cell_rows
from fsbench.analysis.outline import Outline
from fsbench.core.errors import FsbenchWarning, RunError
from fsbench.report.document import Drawing, Report
from fsbench.report.write import write_report
from tests.report.synthetic import dataset, study, write_results


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_report_is_its_listed_files_and_nothing_else(awkward_report):
    _, folder, written = awkward_report
    out = folder / "out"
    assert {path for path in out.rglob("*") if path.is_file()} == {
        *written,
        out / ".my study.manifest",
    }
    assert [path.name for path in written[:7]] == [
        f"my study{end}"
        for end in (".csv", "-repeats.csv", "-tests.csv", ".bib", ".md", ".tex", ".html")
    ]
    tokens = MarkdownIt().parse((out / "my study.md").read_text("utf-8"))
    links = [c.attrs["src"] for token in tokens for c in token.children or [] if c.type == "image"]
    pictures = {out / unquote(link) for link in links}
    assert len(pictures) == 8
    figures = {path for path in written if path.suffix in (".svg", ".pdf")}
    assert pictures | {path.with_suffix(".pdf") for path in pictures} == figures


def test_the_csv_holds_the_cells_and_no_formula(awkward_report):
    results, folder, _ = awkward_report
    rows = read_csv(folder / "out" / "my study.csv")
    assert list(rows[0]) == [column for column in CELL_COLUMNS if column in rows[0]]
    assert [float(row["std"]) for row in rows] == [
        row["std"] for row in cell_rows(Outline(results))
    ]
    assert rows[2]["data"] == "'=<b>cohort</b>|$x^$"
    assert rows[2]["variant"].startswith("'@")


def test_the_report_opens_with_the_verdict_and_ends_with_methods_and_command(awkward_report):
    _, folder, _ = awkward_report
    text = (folder / "out" / "my study.md").read_text("utf-8")
    assert text.split("\n\n")[1] == "## Verdict"
    methods = text[text.index("## Methods") :]
    for fact in ("50:50", "epochs = 5", "starts = 3", "The authors of anova", "numpy 2.3.0"):
        assert fact in methods
    assert methods.endswith("fsbench compare --data '<a>```.csv'\n````\n")


@pytest.mark.figures
def test_the_same_results_give_the_same_bytes(awkward_report, tmp_path):
    results, _, first = awkward_report
    second = write_results(results, tmp_path, "fsbench compare --data '<a>```.csv'")
    for one, other in zip(first, second, strict=True):
        assert one.read_bytes() == other.read_bytes(), one.name


def test_a_fault_in_drawing_leaves_the_last_report_as_it_was(tmp_path, monkeypatch):
    files = write_results(study([dataset()], ["anova"]), tmp_path, "command")
    before = [path.read_bytes() for path in files]
    monkeypatch.setattr("fsbench.report.figures.saving.rendered", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_results(study([dataset("other")], ["mrmr"]), tmp_path, "command")
    assert [path.read_bytes() for path in files] == before


def test_only_the_reports_own_stale_figures_are_removed(awkward_report, tmp_path):
    results, folder, _ = awkward_report
    out = shutil.copytree(folder / "out", tmp_path / "out")
    mine = shutil.copy(out / "my study" / "time.svg", out / "my study" / "panel-mine.svg")
    fewer = replace(results, runs=results.runs[:1])
    kept = {path for path in write_results(fewer, out, "command") if path.parent != out}
    assert set((out / "my study").iterdir()) == {mine, *kept}
    assert (folder / "out" / "my study" / "overlap.svg").exists()
    assert out / "my study" / "overlap.svg" not in kept


def test_the_bfs_study_adds_the_front_to_its_csv_and_writes_its_tests(tmp_path):
    results = study(
        [dataset("BASEHOCK")], ["bfs", "l1-nn", "anova"], (10,), name="bfs", layout="bfs"
    )
    write_results(results, tmp_path, "fsbench run bfs")
    bfs, _, anova = read_csv(tmp_path / "bfs.csv")
    assert float(bfs["best_accuracy"]) > float(bfs["chosen_accuracy"]) > 0
    assert (bfs["published_accuracy"], bfs["best_fs_score"], anova["networks"]) == ("0.874", "", "")
    assert {row["note"] for row in read_csv(tmp_path / "bfs-wilcoxon.csv")} == {"too few runs"}
    assert all(0 < float(row["p_value"]) <= 1 for row in read_csv(tmp_path / "bfs-shapiro.csv"))
    rows = read_csv(tmp_path / "bfs-runs.csv")
    for network in ("chosen", "best"):
        runs = [row for row in rows if (row["method"], row["network"]) == ("bfs", network)]
        assert [int(row["repeat"]) for row in runs] == list(range(int(bfs["repeats"])))
        for metric in ("accuracy", "s_score"):
            mean = sum(float(row[metric]) for row in runs) / len(runs)
            assert mean == pytest.approx(float(bfs[f"{network}_{metric}"]), abs=1e-5)


def test_an_unwritable_folder_is_a_plain_error(tmp_path):
    (tmp_path / "out").write_text("a file, not a folder")
    with pytest.raises(RunError, match="Cannot write"):
        write_results(study([dataset()], ["anova"]), tmp_path / "out", "command")


def test_a_keyed_figure_is_drawn_again_only_if_its_key_or_its_file_changed(tmp_path, monkeypatch):
    drawn = []

    def rendered(drawing, with_pdf):
        drawn.append(drawing.key)
        return {".svg": b"<svg/>"}

    def write(key):
        write_report(Report("r", [Drawing("f", None, "", "", key)], {}, [".html"]), tmp_path)

    monkeypatch.setattr("fsbench.report.figures.saving.rendered", rendered)
    for key in ("", "", "a", "a", "b", "b"):
        write(key)
    figure = tmp_path / "r" / "f.svg"
    figure.write_bytes(b"<!-- edited -->" + figure.read_bytes())
    with pytest.warns(FsbenchWarning, match="old-1"):
        write("b")
    assert drawn == ["", "", "a", "b", "b"]
