"""How often `discover` finds signal in noise that has repeats, ids, later events or drift.

    python -m benchmarks signal-in-noise [--trials 200] [--without-rules] [KIND...]

Each proportion should be at most 7%. A refused table has no signal, and is counted too. It prints
one line for each kind, as that kind finishes.
"""

import argparse
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.validation.discovery_trials import discovered
from fsbench.data.checks.policy import Refusal

SUBJECTS, FEATURES = 40, 100
Trial = tuple[pd.DataFrame, dict[str, Any]]  # a table, and the options that name its outcome
CLASSES = {"target": "group"}


def table(rng: np.random.Generator, copies: int = 1, error: float = 0.0) -> pd.DataFrame:
    """Return noise, sorted by class, in which each subject's rows differ by this much."""
    subject = np.arange(SUBJECTS).repeat(copies)
    X = rng.normal(size=(SUBJECTS, FEATURES))[subject]
    frame = pd.DataFrame(X + error * rng.normal(size=X.shape)).add_prefix("g")
    return frame.assign(group=(subject >= SUBJECTS / 2).astype(int))


def repeated_ids(rng: np.random.Generator) -> Trial:
    """The visits differ too much to be taken for replicates, so only the ids tell."""
    ids = rng.permutation(1000)[:SUBJECTS].repeat(2)
    return table(rng, 2, 1.0).assign(patient_id=ids), CLASSES


def sorted_ids(rng: np.random.Generator) -> Trial:
    return table(rng).assign(patient_id=np.sort(rng.permutation(1000)[:SUBJECTS])), CLASSES


def second_endpoint(rng: np.random.Generator) -> Trial:
    time, event = rng.exponential(900, SUBJECTS), (rng.random(SUBJECTS) < 0.7).astype(int)
    outcomes = {"OS.time": time, "OS": event, "PFI.time": time * rng.uniform(0.5, 1, SUBJECTS)}
    return table(rng).drop(columns="group").assign(**outcomes), {"time": "OS.time", "event": "OS"}


def later_event(rng: np.random.Generator) -> Trial:
    """A relapse's time and flag, under names that tell nothing."""
    time, relapse = rng.exponential(900, (2, SUBJECTS)).round() + 1
    later = {"a": np.minimum(time, relapse), "b": (relapse < time).astype(int)}
    outcome = {"days": time, "died": (rng.random(SUBJECTS) < 0.7).astype(int)}
    frame = table(rng).drop(columns="group").assign(**later, **outcome)
    return frame, {"time": "days", "event": "died"}


def sparse_replicates(rng: np.random.Generator) -> Trial:
    stools = rng.dirichlet(np.full(3 * FEATURES, 0.03), SUBJECTS).repeat(2, axis=0)
    counts = pd.DataFrame(rng.multinomial(rng.integers(500, 8000, len(stools)), stools))
    return counts.add_prefix("otu").assign(group=table(rng, 2)["group"]), CLASSES


def drift(rng: np.random.Generator, memory: float) -> Trial:
    """Each of 240 rows keeps this much of the last one's values and outcome."""
    values = rng.normal(size=(240, 21))
    for row in range(1, len(values)):
        values[row] += memory * values[row - 1]
    return pd.DataFrame(values).add_prefix("g"), {"target": "g0", "outcome": "continuous"}


KINDS: dict[str, Callable[[np.random.Generator], Trial]] = {
    "plain": lambda rng: (table(rng), CLASSES),
    "repeated-ids": repeated_ids,
    "duplicate-rows": lambda rng: (table(rng, 2), CLASSES),
    "close-replicates": lambda rng: (table(rng, 3, 0.15), CLASSES),
    "loose-replicates": lambda rng: (table(rng, 3, 0.5), CLASSES),
    "sorted-ids": sorted_ids,
    "row-numbers": lambda rng: (table(rng).assign(nr=np.arange(SUBJECTS)), CLASSES),
    "second-endpoint": second_endpoint,
    "later-event": later_event,
    "sparse-replicates": sparse_replicates,
    "faint-drift": lambda rng: drift(rng, 0.35),
    "fast-drift": lambda rng: drift(rng, 0.6),
    "slow-drift": lambda rng: drift(rng, 0.95),
}


def has_signal(kind: str, seed: int, *, with_rules: bool) -> bool | None:
    """Return None for a table that is refused."""
    frame, options = KINDS[kind](np.random.default_rng([seed, [*KINDS].index(kind)]))
    if not with_rules:
        options = options | {"groups": "none", "allow": list(frame)}
    try:
        return bool(discovered(frame, seed=seed, jobs=1, **options).has_signal)
    except Refusal:
        return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks signal-in-noise", description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--without-rules", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    print("kind,trials,with_signal,share,refused")
    for kind in args.kinds:
        with_rules = not args.without_rules
        ends = [has_signal(kind, seed, with_rules=with_rules) for seed in range(args.trials)]
        found, refused = ends.count(True), ends.count(None)
        print(f"{kind},{args.trials},{found},{found / args.trials:.3f},{refused}", flush=True)
