"""The recent neural rivals: their defaults, and their scores beside the sieve's.

Every fit and score is kept in build/, so the benchmark resumes.
"""

import argparse
import time
import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any
from unittest import mock

import numpy as np
from joblib import Memory

from benchmarks.timing import markdown
from fsbench import load
from fsbench.pipeline.predictors.registry import PREDICTORS
from fsbench.protocols.splitting import make_split
from fsbench.selectors import registry
from fsbench.selectors.networks.sand import SAND
from fsbench.selectors.problem import Problem, Ranking
from fsbench.selectors.sieve.network import SieveNetwork
from fsbench.selectors.sieve.screening import Screen
from fsbench.selectors.sieve.selector import SieveSelector
from tests.helpers import scores_of

SMALL = (
    *("colon", "lung_small", "khan", "sorlie", "gravier", "Yale", "warpAR10P"),
    *("ad_data", "Ionosphere", "dhfr", "cox2", "eyedata", "BloodBrain", "sorlie_survival", "nki70"),
)
RIVALS = ("sand", "sequential-attention", "entry-prune", "graces")
TUNING_SPLITS, FRESH_SPLITS = (0, 1), (3, 4)
# Each method's first candidate is its default on these sets, or nearly so.
CANDIDATES: dict[str, list[dict[str, Any]]] = {
    "sand": [
        {},
        *({"steps": 250, "learning_rate": rate} for rate in (0.003, 0.01, 0.03)),
        {"steps": 250, "learning_rate": 0.01, "sigma": 3.0},
    ],
    "sequential-attention": [
        {"batch_size": batch_size, "steps": steps, "learning_rate": rate}
        for batch_size, steps, rate in (
            *((16, 110, 0.001), (16, 330, 0.001), (16, 110, 0.003)),
            *((256, 44, 0.001), (256, 110, 0.001), (256, 440, 0.001), (256, 33, 0.01)),
            *((256, 110, 0.0003), (256, 110, 0.01), (256, 110, 0.05)),
        )
    ],
    "entry-prune": [
        {},
        *({"rounds": rounds} for rounds in (30, 100)),
        {"candidates": 0.2, "rounds": 100},
        {"rounds": 100, "learning_rate": 0.005},
        {"rounds": 30, "round_steps": 20},
    ],
    "graces": [{}, {"f_weight": 0.5}, {"f_weight": 0.9}, {"round_steps": 40}, {"dropout": 0.75}],
}
ON_MADELON: dict[str, list[dict[str, Any]]] = {
    "sequential-attention": [
        {"batch_size": 256, "steps": steps, "learning_rate": rate}
        for steps, rate in ((880, 0.01), (880, 0.001), (3000, 0.001))
    ],
    "entry-prune": [{"rounds": 25, "round_steps": 20}, {"rounds": 100, "round_steps": 5}],
}
LARGE = {"ISOLET": ("sieve", *RIVALS[:3], "anova"), "MNIST": ("sieve", "entry-prune")}
kept = Memory("build/networks-fits", verbose=0).cache


class ScreenedSand(SAND):
    """SAND on the features that the sieve's ridge elimination keeps."""

    def _rank_alike(self, problems: Sequence[Problem]) -> list[Ranking]:
        (problem,) = problems
        if problem.shape[1] <= (size := SieveSelector()._rules(problem)["screen"]):
            return super()._rank_alike(problems)
        screen = Screen.of(problem, size)
        return [screen.widened(*super()._rank_alike([screen.problem]))]


class SieveByGates(SieveSelector):
    """The sieve, dropping features by their gates alone as SAND ranks them."""

    def _rank_alike(self, problems: Sequence[Problem]) -> list[Ranking]:
        with mock.patch.object(SieveNetwork, "strengths", lambda n: n._unit_gates()[0][:, 0].abs()):
            return super()._rank_alike(problems)


HYBRIDS = {"sand after screening": ScreenedSand, "sieve by gates alone": SieveByGates}


def built_in(method: str) -> Any:
    return HYBRIDS.get(method) or registry.built_in(method)


@cache
def problem_and_test(name: str, repeat: int) -> tuple[Problem, np.ndarray, np.ndarray]:
    data = load(name)
    split = make_split(data.target, data.groups, data.proportions, repeat)
    held = (data.X[split.validation], data.y[split.validation])
    problem = Problem.prepare(
        data.X[split.train], data.target[split.train], repeat, validation=held
    )
    return problem, problem.scaler.transform(data.X[split.test]), data.y[split.test]


@kept
def ranked(name: str, repeat: int, method: str, revision: int, params: Mapping[str, Any]) -> Any:
    """Return the features in order, and the fit's CPU seconds."""
    problem, start = problem_and_test(name, repeat)[0], time.process_time()
    (ranking,) = built_in(method)(**params)._rank_all([problem])
    return ranking.order(problem)[0], time.process_time() - start


@kept
def points(name: str, repeat: int, panel: tuple[int, ...], predictor: str) -> float:
    """Return 100 times the panel's accuracy, R² or concordance on the test rows."""
    problem, X, y = problem_and_test(name, repeat)
    model = PREDICTORS[predictor]().settled(len(problem.y), on_all_features=False)
    (scores,) = scores_of(model, [(problem.X[:, panel], problem.y, X[:, panel], repeat)])
    metric = problem.outcome.metrics[0].name
    return 100 * float(np.mean([problem.outcome.score(metric, y, each) for each in scores]))


def trial(
    name: str, repeat: int, method: str, changes: Mapping[str, Any], k: int, by: Sequence[str]
) -> tuple[float, float]:
    """Return the panel's mean points with the predictors `by`, and the fit's seconds.

    A fit is kept under all its hyperparameters, so a change of defaults repeats no work.
    """
    problem, kind = problem_and_test(name, repeat)[0], built_in(method)
    params = kind(None if kind.ranking == "full" else k, **changes)._settled(problem)._params()
    order, seconds = ranked(name, repeat, method, kind.revision, params)
    panel = tuple(np.sort(order[:k]).tolist())
    able = [each for each in by if problem.outcome.name in PREDICTORS[each].outcomes]
    return float(np.mean([points(name, repeat, panel, each) for each in able])), seconds


def table(
    entries: Sequence[tuple[str, Mapping[str, Any]]],
    splits: Sequence[int],
    sets: Sequence[str] = SMALL,
    k: int = 10,
    by: Sequence[str] = ("linear", "svc"),
) -> str:
    """Return each entry's mean, and its difference from the first with a standard error over the
    data sets."""
    found = np.array(
        [[[trial(name, s, *entry, k, by) for s in splits] for name in sets] for entry in entries]
    ).mean(axis=2)
    rows = []
    for (method, changes), (scores, seconds) in zip(entries, found.swapaxes(1, 2), strict=True):
        gains = scores - found[0, :, 0]
        error = f" ± {gains.std(ddof=1) / len(sets) ** 0.5:.1f}" if len(sets) > 1 else ""
        label = " ".join([method, *(f"{name}={value}" for name, value in changes.items())])
        record = f"{(gains > 0).sum()}, {(gains < 0).sum()}"
        rows.append([label, scores.mean(), f"{gains.mean():+.1f}{error}", record, seconds.mean()])
    return markdown(["Selector", "Points", "Difference", "Sets ahead, behind", "Seconds"], rows)


def defaults() -> str:
    def entries(method: str, candidates: Sequence[Mapping[str, Any]]) -> list[tuple[str, Any]]:
        return [(method, each) for each in candidates]

    small = [table(entries(*each), TUNING_SPLITS) for each in CANDIDATES.items()]
    tall = [
        table(entries(*each), TUNING_SPLITS, ["madelon"], by=["svc"]) for each in ON_MADELON.items()
    ]
    return "\n\n".join([*small, "On madelon:", *tall])


def hybrids() -> str:
    return table([(method, {}) for method in ("sieve", *HYBRIDS)], (0, 1, 2))


def beside_the_sieve() -> str:
    fresh = table([(method, {}) for method in ("sieve", *RIVALS, "anova")], FRESH_SPLITS)
    closest = table([("sieve", {}), ("sand", {})], TUNING_SPLITS)
    return f"{fresh}\n\nOn the splits that settled the defaults:\n\n{closest}"


def large() -> str:
    return "\n\n".join(
        f"{name}:\n\n" + table([(method, {}) for method in methods], [0], [name], 50, ["ann"])
        for name, methods in LARGE.items()
    )


PARTS = {"defaults": defaults, "hybrids": hybrids, "small": beside_the_sieve, "large": large}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks networks")
    parser.add_argument("--part", choices=PARTS, action="append", help="All of them by default.")
    with warnings.catch_warnings(action="ignore"):
        for part in parser.parse_args().part or PARTS:
            print(f"\n## {part}\n\n{PARTS[part]()}", flush=True)


if __name__ == "__main__":
    main()
