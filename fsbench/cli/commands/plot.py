"""fsbench plot"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fsbench.cli import options
from fsbench.cli.app import app
from fsbench.cli.invocation import command_line
from fsbench.cli.options import FileOptions, ProtocolOptions, ResourceOptions, listed, option
from fsbench.cli.output import say, show
from fsbench.core.files import require_folder


@app.command()
@options.with_shared_options
def plot(
    *,
    kind: Annotated[
        Literal["gates", "bottleneck", "accuracy", "overlap"], typer.Argument(help="What to draw.")
    ],
    method: options.Methods = None,
    data: Annotated[list[str], option("D,D…", options.DATA_HELP, "--data")],
    top: options.Top = None,
    sweep: options.Sweep = None,
    out: options.Out = Path("results"),
    name: Annotated[str | None, option("NAME", "The files' name; KIND if unset.", "--name")] = None,
    format: options.Format = "table",
    files: FileOptions,
    protocol: ProtocolOptions,
    where: ResourceOptions,
) -> None:
    """Draw one of the SABCE paper's analyses, on any data set.

    gates: the sorted scores with their elbow, or STG's gate probabilities. bottleneck: 5-NN error
    in a code of two units, over mu1 and mu2. accuracy: against the number of features. overlap:
    the elbow panels of five model seeds on one split. The method is sabce unless one is given.
    """
    from fsbench.commands.plot import write_analysis

    require_folder(out)
    study = protocol.study(
        name=name or kind,
        methods=listed(method) or ["sabce"],
        data=files.sources(listed(data)),
        top=listed(top),
        baselines=False,
        sweep=sweep,
    )
    rows, written = write_analysis(kind, study, where.resources(), out, command_line())
    show(rows, format)
    say(f"Wrote {', '.join(map(str, written))}")
