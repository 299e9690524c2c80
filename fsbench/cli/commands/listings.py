"""The commands that list what there is."""

from typing import Annotated

import typer

from fsbench.cli import options
from fsbench.cli.app import app
from fsbench.cli.options import flag, listed, option
from fsbench.cli.output import say, show
from fsbench.core.errors import InputError


@app.command()
@options.with_shared_options
def methods(
    *,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Only these methods.")
    ] = None,
    format: options.Format = "table",
) -> None:
    """List the selectors, their hyperparameters and their defaults."""
    from fsbench.api.methods import method_rows

    rows = method_rows(listed(names))
    if format == "table":
        rows = [
            {"method": r["method"], "about": f"{r['about']}\n{r['parameters']}\n"} for r in rows
        ]
    show(rows, format)


@app.command()
@options.with_shared_options
def runs(
    *,
    method: options.Methods = None,
    data: options.DataSets = None,
    variant: Annotated[str | None, option("TEXT", "Only this variant.", "--variant")] = None,
    revision: Annotated[
        str | None, option("TEXT", "Only this version of the method's code.", "--revision")
    ] = None,
    delete: Annotated[bool, flag("--delete", "Delete the runs that match.")] = False,
    everything: Annotated[bool, flag("--all", "With --delete: empty the store.")] = False,
    format: options.Format = "table",
) -> None:
    """List what is stored, with sizes, or delete some of it."""
    from fsbench.api.runs import COLUMNS, Filter, delete_runs, list_runs

    wanted = Filter(listed(data), listed(method), variant, revision)
    if delete and wanted.is_empty != everything:
        raise InputError(
            "--delete takes either --all, or any of --method, --data, --variant and --revision."
        )
    rows = delete_runs(wanted) if delete else list_runs(wanted)
    show(rows, format, COLUMNS)
    if delete or not rows:
        say("Deleted what is listed above." if rows else "Nothing stored matches.")
