"""fsbench train"""

from fsbench.cli import options
from fsbench.cli.app import app
from fsbench.cli.options import FileOptions, ProtocolOptions, ResourceOptions, listed
from fsbench.cli.output import show


@app.command()
@options.with_shared_options
def train(
    *,
    method: options.Method,
    data: options.Data,
    top: options.Top = None,
    sweep: options.Sweep = None,
    format: options.Format = "table",
    files: FileOptions,
    protocol: ProtocolOptions,
    where: ResourceOptions,
) -> None:
    """Fit a selector on each repeat's training rows, and store the fits."""
    from fsbench.commands.listings import training_rows
    from fsbench.study import session

    study = protocol.study_of_one(method, data, files, top=listed(top), sweep=sweep)
    show(training_rows([plan.run for plan in session.train(study, where.resources())]), format)
