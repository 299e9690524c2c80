"""`fsbench plot`: an analysis as a figure, with its numbers and the command that made it."""

from pathlib import Path
from typing import Any

from fsbench.core.files import write_file
from fsbench.core.text import csv_text
from fsbench.report.analysis import accuracy, bottleneck, gates, overlap
from fsbench.report.document import Block, Command, Paragraph, Picture
from fsbench.report.figure_files import save_figure
from fsbench.report.formats.markdown import markdown
from fsbench.report.methods import provenance
from fsbench.report.style import drawing
from fsbench.study import analyses
from fsbench.study.results import Results
from fsbench.study.session import Resources
from fsbench.study.spec import Study

KINDS = {
    "gates": (analyses.gate_runs, gates.analyse),
    "bottleneck": (analyses.bottleneck_runs, bottleneck.analyse),
    "accuracy": (analyses.accuracy_runs, accuracy.analyse),
    "overlap": (analyses.reseeded_runs, overlap.analyse),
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
