"""The two commands that end in a report."""

from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Annotated

import typer

from fsbench.cli import options
from fsbench.cli.app import app
from fsbench.cli.invocation import command_line
from fsbench.cli.options import FileOptions, ProtocolOptions, ResourceOptions, listed
from fsbench.cli.output import say, show
from fsbench.core.errors import RunError
from fsbench.core.files import require_folder

if TYPE_CHECKING:
    from fsbench.study.results import Results


@app.command()
@options.with_shared_options
def compare(
    *,
    method: options.Methods = None,
    data: options.DataSets = None,
    top: options.Top = None,
    classifier: options.Classifiers = None,
    baselines: Annotated[bool, typer.Option(help="Add anova, random and all.")] = True,
    sweep: options.Sweep = None,
    out: options.Out = Path("results"),
    format: options.Format = "table",
    files: FileOptions,
    protocol: ProtocolOptions,
    where: ResourceOptions,
) -> None:
    """Compare methods on the same splits, and write a report.

    With no method and no data, it reports what is stored. With data alone it runs sabce; with
    methods alone it uses the stored data sets.
    """
    from fsbench.study.history import compare_study

    require_folder(out)
    study = protocol.study(
        methods=listed(method),
        data=files.sources(listed(data)),
        top=listed(top),
        classifiers=listed(classifier),
        baselines=baselines,
        sweep=sweep,
    )
    _report(compare_study(study, where.resources()), out, format)


@app.command()
@options.with_shared_options
def run(
    *,
    study: Annotated[
        str, typer.Argument(metavar="STUDY", help="A TOML file, or table1, table4, table5, bfs…")
    ],
    method: options.Methods = None,
    data: options.DataSets = None,
    top: options.Top = None,
    classifier: options.Classifiers = None,
    out: options.Out = Path("results"),
    format: options.Format = "table",
    protocol: ProtocolOptions,
    where: ResourceOptions,
) -> None:
    """Run a study file or a built-in study, and write its report.

    Each option replaces the study's own value.
    """
    from fsbench.study.session import run_study
    from fsbench.study.study_files import narrowed, read_study

    require_folder(out)
    base = narrowed(read_study(study), listed(data), listed(method), protocol.repeats)
    chosen = protocol.study(base, top=listed(top), classifiers=listed(classifier))
    _report(run_study(chosen, where.resources()), out, format)


def _report(results: "Results", out: Path, format: str) -> None:
    from fsbench.report.write import write_report

    written = write_report(results, out, command_line())
    if format == "table":
        typer.echo(
            "\n".join([*written.terminal, "", *(fill(line, 80) for line in written.verdict)])
        )
    else:
        from fsbench.analysis.cells import cell_rows

        show(cell_rows(results), format)
    say(f"Wrote {', '.join(str(file) for file in written.files if file.parent == out)}")
    if failed := [run for run in results.runs if run.failure]:
        more = f" ({len(failed) - 1} more runs failed; see the report.)" * (len(failed) > 1)
        raise RunError(
            f"{failed[0].label} failed on {failed[0].data.name}: {failed[0].failure}{more}"
        )
