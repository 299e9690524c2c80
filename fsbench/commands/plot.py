"""`fsbench plot`: an analysis as a figure, with its numbers and the command that made it."""

from pathlib import Path
from typing import Any

from fsbench.commands import plot_runs
from fsbench.core.files import write_file
from fsbench.core.text import csv_text
from fsbench.report.document import Block, Command, Paragraph, Picture
from fsbench.report.figures.saving import save_figure
from fsbench.report.figures.style import drawing
from fsbench.report.formats.markdown import markdown
from fsbench.report.methods_text import provenance
from fsbench.report.papers.plots import bottleneck, gates, overlap, size_curve
from fsbench.study.results import Results
from fsbench.study.session import Resources
from fsbench.study.spec import Study

KINDS = {
    "gates": (plot_runs.gate_runs, gates.analyse),
    "bottleneck": (plot_runs.bottleneck_runs, bottleneck.analyse),
    "accuracy": (plot_runs.accuracy_runs, size_curve.analyse),
    "overlap": (plot_runs.reseeded_runs, overlap.analyse),
}


def write_analysis(
    kind: str, study: Study, resources: Resources, out: Path, command: str
) -> tuple[list[dict[str, Any]], list[Path]]:
    """Its rows, and the files written: NAME.csv, NAME.md, and the figure under NAME/."""
    compute, analyse = KINDS[kind]
    runs = compute(study, resources)
    results = Results(study.name, runs, [], ["ann"], study.seed)
    with drawing():
        analysis = analyse(results)
        png, pdf = save_figure(analysis.figure, out / study.name, kind)
    csv, page = out / f"{study.name}.csv", out / f"{study.name}.md"
    write_file(csv, csv_text([list(analysis.rows[0]), *(list(r.values()) for r in analysis.rows)]))
    blocks: list[Block] = [
        Picture(analysis.title, analysis.caption, png),
        Paragraph(provenance(results)),
        Command(command),
    ]
    write_file(page, markdown(blocks))
    return analysis.rows, [png, pdf, csv, page]
