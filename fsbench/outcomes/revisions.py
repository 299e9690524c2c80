"""Changes to a method or a predictor that alter its results on one kind of outcome alone."""

from fsbench.outcomes.base import Outcome

TRAINED_ON_COX_LOSS = (
    *("bfs", "bfs-init", "moo-mtl", "sgl-nn", "l1-nn", "sieve", "stg", "lassonet", "deep-lasso"),
    *("sand", "sequential-attention", "entry-prune", "graces", "ann"),
)
# By outcome and name; a selector and a predictor may share a name.
REVISED = {
    ("survival", "xgb"): 2,
    ("continuous", "linear"): 2,
    **{("survival", name): 2 for name in TRAINED_ON_COX_LOSS},
}


def revision_on(outcome: Outcome, name: str, revision: int | str) -> int | str:
    """Return the revision that enters a key, which on other outcomes is the method's own."""
    own = REVISED.get((outcome.name, name))
    return revision if own is None else f"{revision}.{own}"
