"""What tuning tried and chose, from the records of the fits."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypedDict

from fsbench.analysis.cells import Cell
from fsbench.core.grouping import grouped
from fsbench.report.phrases import classifier_name, listing


class Tuning(TypedDict):
    judge: str  # the predictor that scored the candidates
    tried: int
    grid: Mapping[str, Sequence[Any]]
    chosen: Mapping[str, Any]  # empty for the defaults


def tuning_summary(record: Mapping[str, Any]) -> Tuning:
    """Summarise a fit's record of its tuning. Older records name neither the judge nor the grid."""
    candidates = record.get("candidates", ())
    pairs = (pair for candidate in candidates for pair in candidate.items())
    drawn = {name: [v for _, v in same] for name, same in grouped(pairs, lambda p: p[0]).items()}
    return {
        "judge": record.get("judge", "ann"),
        "tried": record.get("tried", len(candidates)),
        "grid": record.get("grid", drawn),
        "chosen": record["chosen"],
    }


def tunings(cell: Cell) -> list[Tuning]:
    """Return the tuning of the selector in each repeat; none if it was not tuned."""
    return [tuning_summary(fit.tuning) for fit in cell.selections if fit.tuning]


def tuning_sentences(cells: Sequence[Cell]) -> Iterator[str]:
    """Yield the sentences of the methods on tuning, if anything was tuned."""
    tuned = [(cell, each) for cell in cells for each in tunings(cell)]
    for judge, same in grouped(tuned, lambda pair: pair[1]["judge"]).items():
        has_validation = {bool(cell.run.proportions.validation) for cell, _ in same}
        ways = {True: "on its validation rows", False: "by cross-validation on its training rows"}
        yield (
            f"The hyperparameters of {listing(cell.label for cell, _ in same)} were tuned within "
            f"each split, {listing((ways[it] for it in sorted(has_validation)), 'or')}: the "
            f"{classifier_name([judge])} predictor scored the panels of up to "
            f"{max(each['tried'] for _, each in same)} candidates, the defaults among them."
        )
    labels = {cell.label for cell, _ in tuned}
    rivals = (cell for cell in cells if cell.is_selection and not cell.is_random)
    if labels and (others := [cell.label for cell in rivals if cell.label not in labels]):
        yield f"The other selectors ({listing(others)}) were not tuned."
    if any(each.tuning for cell in cells for each in cell.evaluations()):
        yield "The width of the ANN on all features was tuned without the test rows too."
