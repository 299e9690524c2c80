"""Twelve samples of five genes, from which the tests build files of every layout."""

from pathlib import Path

import numpy as np

ROWS = [line.split(",") for line in Path(__file__).with_suffix(".csv").read_text().splitlines()]
GENES, IDS, GROUPS = ROWS[0][1:-1], [r[0] for r in ROWS[1:]], [r[-1] for r in ROWS[1:]]
X = np.array([row[1:-1] for row in ROWS[1:]], float)  # EGFR tells the group
BY_SAMPLE, BY_GENE = X.tolist(), X.T.tolist()
SHUFFLED = [7, 2, 11, 0, 5, 9, 1, 4, 10, 3, 8, 6]
LABELS = [["sample", "group"], *([IDS[row], GROUPS[row]] for row in SHUFFLED)]


def lines(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def beside(*tables):
    """Side by side. A table that is a flat list is one column."""
    return [
        [cell for part in parts for cell in (part if isinstance(part, list) else [part])]
        for parts in zip(*tables, strict=True)
    ]
