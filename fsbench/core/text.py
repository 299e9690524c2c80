"""Users' text: matching the names that they type, and keeping it as text in a CSV."""

import csv
import io
import math
from collections.abc import Iterable, Sequence


def folded(name: str) -> str:
    """Names are alike in any letter case, and with -, _ or a space."""
    return name.strip().casefold().replace("_", "-").replace(" ", "-")


def csv_cell(value: object) -> object:
    """Guard text that a spreadsheet would run as a formula; a missing number is an empty cell."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return None if isinstance(value, float) and math.isnan(value) else value


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(csv_cell, row) for row in rows)
    return buffer.getvalue()
