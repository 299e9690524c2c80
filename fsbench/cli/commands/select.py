"""fsbench select"""

from pathlib import Path
from typing import Annotated

from fsbench.cli import options
from fsbench.cli.app import app
from fsbench.cli.options import FileOptions, ProtocolOptions, ResourceOptions, flag, option
from fsbench.cli.output import show
from fsbench.core.errors import InputError

FRONT_IN_BRIEF = ("repeat", "region", "accuracy", "fs_score", "s_score", "pareto", "chosen")
CLASHES = (
    ("--top", "--elbow"),
    ("--repeat", "--refit"),
    *(("--front", other) for other in ("--top", "--elbow", "--refit", "--region", "--export")),
)


@app.command()
@options.with_shared_options
def select(
    *,
    method: options.Method,
    data: options.Data,
    top: Annotated[int | None, option("K", "The panel's size; 50 by default.", "--top")] = None,
    elbow: Annotated[bool, flag("--elbow", "Cut at the elbow of the sorted scores.")] = False,
    repeat: Annotated[
        int | None, option("I", "One repeat's panel, counting from 0.", "--repeat", min=0)
    ] = None,
    refit: Annotated[bool, flag("--refit", "Fit once more, on all rows.")] = False,
    front: Annotated[bool, flag("--front", "List the networks of BFS's front.")] = False,
    region: Annotated[
        int | None, option("N", "Rank by one network of the front.", "--region", min=0)
    ] = None,
    export: Annotated[Path | None, option("FILE", "Write the reduced table.", "--export")] = None,
    format: options.Format = "table",
    files: FileOptions,
    protocol: ProtocolOptions,
    where: ResourceOptions,
) -> None:
    """List the features that a method chooses, best first.

    The default is the consensus of the repeats: by frequency, then by mean rank.
    """
    from fsbench.commands.select import Choice, front_rows, select_panel

    values = {"--top": top, "--repeat": repeat, "--region": region, "--export": export}
    given = {name for name, value in values.items() if value is not None}
    given |= {
        name for name, on in (("--elbow", elbow), ("--refit", refit), ("--front", front)) if on
    }
    if clash := next((pair for pair in CLASHES if given.issuperset(pair)), None):
        raise InputError(f"{clash[0]} and {clash[1]} do not go together; give one of them.")
    study = protocol.study_of_one(method, data, files, top=[] if top is None else [top])
    if front:
        rows = front_rows(study, where.resources(), repeat)
        show(rows, format, FRONT_IN_BRIEF if format == "table" else None)
    else:
        choice = Choice(elbow, repeat, refit, region)
        show(select_panel(study, where.resources(), choice, export), format)
