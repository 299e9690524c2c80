"""The scores that the package ships, each under a key made from all that decides it."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fsbench.analysis.expected import ArenaScores
from fsbench.arena.entrants import Entrant
from fsbench.arena.results import AtSize, Result
from fsbench.core.grouping import grouped

SCORES = Path(__file__).with_name("scores.json")


class Shipped(NamedTuple):
    """One selector on one task. Only the key is used to find it."""

    key: str
    data: str
    method: str
    revisions: str  # the selector's, and then its predictors'
    metric: str
    result: Result


def to_ship(entrants: Iterable[Entrant]) -> list[Shipped]:
    return [
        Shipped(e.key, e.data, e.method, revisions_of(e), e.metric.name, e.result)
        for e in entrants
        if e.result
    ]


def revisions_of(entrant: Entrant) -> str:
    predictors = (each.predictor.revision for each in entrant.spec.predictors)
    return "/".join(map(str, [entrant.spec.selector.method.revision, *predictors]))


def read_shipped() -> dict[str, Shipped]:
    found = {}
    for made_by, rows in json.loads(SCORES.read_bytes()).items():
        for key, data, method, revisions, metric, seconds, sizes in rows:
            at_sizes = {
                top: AtSize(np.array(scores, float), _number(stability), _number(true_share))
                for top, stability, true_share, scores in sizes
            }
            result = Result(at_sizes, _number(seconds), made_by)
            found[key] = Shipped(key, data, method, revisions, metric, result)
    return found


def _number(value: float | None) -> float:
    return np.nan if value is None else value


def shipped_text(scores: Iterable[Shipped]) -> str:
    """Return JSON with a line for each, so that a change shows as a small difference."""

    def line(each: Shipped) -> str:
        sizes = each.result.sizes.items()
        parts: list[Any] = [
            [top, at.stability, at.true_share, at.scores.tolist()] for top, at in sizes
        ]
        row = [*each[:-1], each.result.seconds, parts]
        return json.dumps(row, separators=(",", ":")).replace("NaN", "null")

    parts = (
        f"{json.dumps(made_by)}: [\n" + ",\n".join(map(line, same)) + "\n]"
        for made_by, same in grouped(scores, lambda each: each.result.made_by).items()
    )
    return "{\n" + ",\n".join(parts) + "\n}\n"


def mean_scores() -> ArenaScores:
    """Return each selector's mean accuracy on each real set, by panel size."""
    shipped = read_shipped().values()
    real = [each for each in shipped if each.metric.endswith("accuracy") and ":" not in each.data]
    means: dict[int, dict[str, dict[str, float]]] = {}
    for each in real:
        for top, at in each.result.sizes.items():
            if top and np.isfinite(at.mean):
                means.setdefault(top, {}).setdefault(each.method, {})[each.data] = at.mean
    return means
