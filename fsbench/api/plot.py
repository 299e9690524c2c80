"""`fsbench plot`: one of the SABCE paper's analyses, on any data set."""

from fsbench.analysis.cell_rows import Row
from fsbench.api.request import Request
from fsbench.papers.plots import bottleneck, gates, size_curve
from fsbench.papers.plots.runs import (
    accuracy_runs,
    bottleneck_runs,
    gate_runs,
    named_by_swept_values,
    reseeded_runs,
)
from fsbench.report.comparison.methods_text import provenance
from fsbench.report.document import Block, Command, Drawing, Heading, Paragraph, Report
from fsbench.report.figures.style import drawing
from fsbench.report.sheets import sheet
from fsbench.study.results import raise_failure
from fsbench.study.session import gather, open_runner

KINDS = {
    "gates": (gate_runs, gates.sorted_gates),
    "bottleneck": (bottleneck_runs, bottleneck.analyse),
    "accuracy": (accuracy_runs, size_curve.analyse),
    "overlap": (reseeded_runs, gates.elbow_overlap),
}


def analysis_report(kind: str, request: Request, command: str) -> tuple[list[Row], Report]:
    """Return the analysis's rows, and its report: NAME.csv, NAME.md and the figure."""
    compute, analyse = KINDS[kind]
    with open_runner(request.resources) as runner:
        runs = raise_failure(compute(request.study, runner))
        results = gather(request.study, named_by_swept_values(runs, request.study))
    with drawing():
        analysis = analyse(results)
    blocks: list[Block] = [
        Heading(f"Analysis: {request.study.name}", 1),
        Drawing(kind, lambda: analysis.figure, analysis.title, analysis.caption),
        Paragraph(provenance(results)),
        Command(command),
    ]
    sheets = {".csv": sheet(analysis.rows, exact=analysis.rows[0])}
    return analysis.rows, Report(request.study.name, blocks, sheets, formats=[".md"])
