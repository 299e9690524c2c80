"""fsbench inspect"""

from collections.abc import Mapping
from typing import Any

from fsbench.cli.app import app
from fsbench.cli.options import Data, FileOptions, Format, with_shared_options
from fsbench.cli.output import show
from fsbench.core.errors import warn

MOST_ITEMS_SHOWN = 30


@app.command()
@with_shared_options
def inspect(data: Data, files: FileOptions, format: Format = "table") -> None:
    """Show how a data set is read, and warn of what would spoil a study."""
    from fsbench.data import describe, load

    facts = describe(load(data, **files.keywords()))
    if format == "json":
        show([facts], format)
    else:
        rows = [
            {
                "fact": key if format == "csv" else key.replace("_", " "),
                "value": _cell(value),
            }
            for key, value in facts.items()
            if key != "warnings" and value not in (None, "", [], {})
        ]
        show(rows, format)
    for message in facts["warnings"]:
        warn(message)


def _cell(value: Any) -> str:
    if isinstance(value, Mapping):
        value = [f"{name} ({detail})" for name, detail in value.items()]
    if not isinstance(value, list):
        return str(value)
    return ", ".join(value[:MOST_ITEMS_SHOWN]) + (", …" if len(value) > MOST_ITEMS_SHOWN else "")
