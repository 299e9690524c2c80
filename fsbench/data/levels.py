"""Checking that a column of labels can serve as classes, or as groups."""

import unicodedata
from collections.abc import Sequence

from fsbench.core.errors import InputError
from fsbench.core.wording import listed
from fsbench.data.canonical import NUMBER

# "None", "-" and "none" are absent on purpose: they are common names of real classes.
MISSING_LABELS = {"", "?", ".", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"}
LONGEST_CODE = 2  # in codes such as AA, Aa and aa, letter case has meaning


def refuse_spellings(column: str, labels: Sequence[str]) -> None:
    spellings: dict[str, list[str]] = {}
    for label in dict.fromkeys(labels):
        key = " ".join(unicodedata.normalize("NFKC", label).split())
        key = key if NUMBER.fullmatch(key) else key.rstrip(".,;")
        spellings.setdefault(key if len(key) <= LONGEST_CODE else key.casefold(), []).append(label)
    for alike in spellings.values():
        if len(alike) > 1:
            raise InputError(
                f"Column {column!r} has the spellings {listed(alike)}, which differ only in "
                "letter case, spaces or punctuation; use one spelling, or names that differ more."
            )
