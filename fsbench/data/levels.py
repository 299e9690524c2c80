"""Checking that a column of labels can serve as classes, or as groups."""

import unicodedata
from collections.abc import Sequence

from fsbench.core.errors import InputError
from fsbench.core.wording import listed
from fsbench.data.canonical import NUMBER

# "None", "-" and "none" are absent on purpose: they are common names of real classes.
MISSING_LABELS = {"", "?", ".", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"}
MOST_FRACTIONAL_CLASSES = 20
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


def refuse_unusable_classes(column: str, class_names: list[str], samples: int) -> None:
    if len(class_names) == 1:
        raise InputError(
            f"Column {column!r} has only one class, {listed(class_names)}; selecting features "
            "needs at least two classes, so check --target."
        )
    is_fractional = all(map(NUMBER.fullmatch, class_names)) and "." in "".join(class_names)
    too_many = is_fractional and len(class_names) > MOST_FRACTIONAL_CLASSES
    if too_many or 3 * len(class_names) > 2 * samples:
        raise InputError(
            f"Column {column!r} has {len(class_names)} distinct values in {samples} samples, so "
            "it looks like a continuous measurement or an id. fsbench does classification, not "
            "regression: name a column of classes with --target, or bin this one."
        )
