"""From stored records to results."""

from collections.abc import Sequence

import numpy as np

from fsbench.core.errors import warn
from fsbench.data import Dataset
from fsbench.store import Record
from fsbench.study.results import Evaluation, Run, Selection


def selection_of(record: Record, data: Dataset) -> Selection:
    about, arrays = record.about, record.arrays
    details = {name[8:]: array for name, array in arrays.items() if name.startswith("details.")}
    if "front_importances" in details:
        details["front_fs_score"] = fs_scores(details["front_importances"], data.informative)
    return Selection(
        arrays["order"],
        arrays["levels"],
        arrays.get("scores"),
        details,
        about["params"],
        about["seconds"],
        about["environment"],
        about["chosen"],
    )


def evaluation_of(record: Record) -> Evaluation:
    about = record.about
    return Evaluation(about["metrics"], about["params"], about["seconds"], about["environment"])


def fs_scores(importances: np.ndarray, informative: np.ndarray | None) -> np.ndarray:
    """The true features' share of each network's importance; NaN where they are not known."""
    if informative is None:
        return np.full(len(importances), np.nan)
    total = importances.sum(axis=1, dtype=np.float64)
    share = importances[:, informative].sum(axis=1, dtype=np.float64)
    return np.divide(share, total, out=np.zeros_like(total), where=total > 0)


def repeat_warnings(run: Run, records: Sequence[Record], top: int) -> None:
    """A fit's warnings hold whenever it is used, not only when it is computed."""
    where = f"{run.label} on {run.data.name}"
    warned = [record.about["warnings"] for record in records if record.about["warnings"]]
    for message in warned[0] if warned else ():
        warn(f"{where}, in {len(warned)} of {len(records)} fits: {message}")
    counts = [record.about["chosen"] for record in records]
    if short := [count for count in counts if count is not None and count < top]:
        warn(
            f"{where}: in {len(short)} of {len(records)} fits the method chose fewer than {top} "
            f"features (as few as {min(short)}); the rest of those panels is filled in."
        )
