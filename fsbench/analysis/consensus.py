"""A panel of features, from one repeat or as the consensus of many."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fsbench.core.matrices import Matrix, dense
from fsbench.core.ranking import count_tied, order_features
from fsbench.numerics.association import NEAR_COPY
from fsbench.numerics.scaling import standardised
from fsbench.store.records import Selection

MOST_CELLS, FEWEST_ROWS = 1 << 23, 1000  # of the part of a table in which copies are sought


def frequencies(panels: Sequence[np.ndarray], n_features: int) -> np.ndarray:
    """Return the proportion of the panels that holds each feature."""
    return np.bincount(np.concatenate(panels), minlength=n_features) / len(panels)


def mean_ranks(selections: Sequence[Selection]) -> np.ndarray:
    """Return each feature's mean rank over the repeats, where 1 is the best."""
    return 1 + np.mean([np.argsort(selection.order) for selection in selections], axis=0)


class Consensus(NamedTuple):
    panel: np.ndarray
    frequency: np.ndarray  # of every feature
    tied: int  # how many of the panel's features a tie decided
    repeats: Sequence[Selection]  # as they voted


def consensus(selections: Sequence[Selection], top: int, seed: int, X: Matrix | None) -> Consensus:
    """Return the top K by frequency, then by mean rank. Near-copies in `X` pool their votes."""
    repeats = selections if X is None else _with_copies_pooled(selections, top, X)
    mean_rank = mean_ranks(repeats)
    frequency = frequencies([repeat.order[:top] for repeat in repeats], len(mean_rank))
    order, levels = order_features([frequency, -mean_rank], seed)
    return Consensus(order[:top], frequency, count_tied(levels, top), repeats)


def _with_copies_pooled(selections: Sequence[Selection], top: int, X: Matrix) -> list[Selection]:
    """Return the repeats with near-copies of a feature in one order, so that they split no vote.

    Each repeat keeps the places and scores that it gave to a group of copies, but the copy that is
    chosen most often gets the best of them. So a repeat that chose any one votes for that one, and
    a method that keeps several copies still does.
    """
    frequency = frequencies([selection.order[:top] for selection in selections], X.shape[1])
    places = [np.argsort(selection.order) for selection in selections]
    voted = np.lexsort((np.mean(places, axis=0), -frequency))[: np.count_nonzero(frequency)]
    if len(voted) <= top:  # the repeats agree
        return list(selections)
    groups, pooled = _near_copies(X, voted), []
    for selection, place in zip(selections, places, strict=True):
        order = selection.order.copy()
        for group in groups:
            order[np.sort(place[group])] = group
        scores = selection.scores
        if scores is not None:
            scores = scores[selection.order][np.argsort(order)]
        pooled.append(replace(selection, order=order, scores=scores))
    return pooled


def _near_copies(X: Matrix, columns: np.ndarray) -> list[np.ndarray]:
    """Return the groups of these columns whose ranks correlate closely with the group's first."""
    import pandas as pd

    most_rows = max(MOST_CELLS // len(columns), FEWEST_ROWS)
    values = dense(X[:: -(-X.shape[0] // most_rows)][:, columns])
    Z = standardised(pd.DataFrame(values).rank().to_numpy()).astype(np.float32)
    is_free, groups = np.ones(len(columns), bool), []
    for first in range(len(columns)):
        if is_free[first]:
            members = is_free & (np.abs(Z[:, first] @ Z) >= NEAR_COPY * len(Z))
            is_free &= ~members
            if members.sum() > 1:
                groups.append(columns[members])
    return groups


def panel_rows(
    panel: np.ndarray, names: list[str], scored_by: Sequence[Selection], frequency: np.ndarray
) -> list[dict[str, Any]]:
    """Return the rows of `fsbench select`."""
    scores = [selection.scores[panel] for selection in scored_by if selection.scores is not None]
    mean = np.array(scores, dtype=float).mean(axis=0) if scores else np.full(len(panel), np.nan)
    return [
        {
            "rank": rank + 1,
            "index": int(index),
            "feature": names[index],
            "score": float(mean[rank]),
            "frequency": float(frequency[index]),
        }
        for rank, index in enumerate(panel)
    ]
