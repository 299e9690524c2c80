"""fsbench evaluate"""

from pathlib import Path
from typing import Annotated

from fsbench.cli import options
from fsbench.cli.app import app
from fsbench.cli.options import FileOptions, ProtocolOptions, ResourceOptions, listed, option
from fsbench.cli.output import say, show
from fsbench.core.errors import InputError


@app.command()
@options.with_shared_options
def evaluate(
    *,
    method: options.OptionalMethod = None,
    data: options.Data,
    top: options.Top = None,
    classifier: options.Classifiers = None,
    permutations: Annotated[
        int, option("N", "Repeat it all on N shuffles of the labels.", "--permutations", min=0)
    ] = 0,
    test_data: Annotated[
        str | None, option("FILE", "Train on all of --data, and score this cohort.", "--test-data")
    ] = None,
    test_labels: Annotated[
        str | None, option("FILE", "The labels file of --test-data.", "--test-labels")
    ] = None,
    features: Annotated[
        Path | None, option("FILE", "Score this panel in place of a method's.", "--features")
    ] = None,
    sweep: options.Sweep = None,
    format: options.Format = "table",
    files: FileOptions,
    protocol: ProtocolOptions,
    where: ResourceOptions,
) -> None:
    """Score each repeat's own panel on its test rows."""
    from fsbench.commands.evaluate import Checks, validate
    from fsbench.commands.listings import brief_evaluation, evaluation_rows

    if not (method or features):
        raise InputError("Give --method, or --features FILE to score a panel that you have.")
    if method and features:
        say(f"The panel comes from {features}, so {method} is not used.")
    if test_labels and not test_data:
        raise InputError("--test-labels belongs to --test-data; give both.")
    name = "all" if features or not method else method
    lists = {"top": listed(top), "classifiers": listed(classifier), "sweep": sweep}
    study = protocol.study_of_one(name, data, files, **lists)
    checks = Checks(permutations, test_data, test_labels, features)
    rows = evaluation_rows(validate(study, where.resources(), checks))
    show(brief_evaluation(rows) if format == "table" else rows, format)
