"""Is `discover` honest, and are its panels good? Writes discovery.md and discovery.csv.

Trials are kept in build/, so that the study resumes; delete that folder when the code changes.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Memory, Parallel, delayed

import fsbench
from benchmarks.discovery_trials import (
    FEATURES,
    FRESH_ROWS,
    ROWS,
    held_out,
    lasso_held_out,
    simulated,
    whole_cohort,
)
from benchmarks.timing import markdown
from fsbench.core.processor import processor_name

DEVELOPMENT = ("colon", "alon", "west", "gravier", "pomeroy", "sokol", "turnbaugh")
ARENA = (
    *("ALLAML", "Prostate_GE", "chowdary", "gordon", "covid", "ssi"),
    *("gevers", "kostic", "qin2014"),
)
WHOLE = {  # with their second cohorts
    "covid": None,
    "ssi": None,
    "ool": "ool_validation",
    "ool:Proteomics": "ool_validation",
    "chop": "rchop",
}
KINDS = {"classes": "Two classes, AUC", "continuous": "Continuous, R²", "survival": "Survival, C"}
SPLITS, NOISE_TRIALS, SIGNAL_TRIALS, STRENGTHS = 10, 100, 20, (0.5, 0.85)


def quietly(trial: Callable[..., dict[str, Any]], *args: Any) -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):
        return trial(*args)


def run_trials(jobs: int) -> pd.DataFrame:
    splits = range(SPLITS)
    plans = [("honesty", held_out, name, seed) for name in DEVELOPMENT for seed in splits]
    plans += [("quality", held_out, name, seed) for name in ARENA for seed in splits]
    plans += [("lasso", lasso_held_out, name, seed) for name in ARENA for seed in splits]
    plans += [("noise", simulated, kind, 0, seed) for kind in KINDS for seed in range(NOISE_TRIALS)]
    plans += [
        ("signal", simulated, kind, strength, seed)
        for kind in KINDS
        for strength in STRENGTHS
        for seed in range(SIGNAL_TRIALS)
    ]
    plans += [("whole", whole_cohort, *cohorts) for cohorts in WHOLE.items()]
    kept = Memory("build/discovery", verbose=0).cache
    rows = Parallel(jobs, verbose=1)(delayed(quietly)(kept(f), *args) for _, f, *args in plans)
    return pd.DataFrame(
        {"part": part, "case": case, "seed": 0 if part == "whole" else args[-1]} | row
        for (part, _, case, *args), row in zip(plans, rows, strict=True)
    )


def by_case(trials: pd.DataFrame, columns: dict[str, str], factors: list[int]) -> str:
    means = trials.groupby("case", sort=False)[list(columns.values())].mean() * factors
    means.loc["**Mean**"] = means.mean()
    rows = [[name, *(f"{value:.1f}" for value in row)] for name, row in means.iterrows()]
    return markdown(["Cohort", *columns], rows)


def simulations(trials: pd.DataFrame) -> str:
    rows = []
    for kind, title in KINDS.items():
        noise, signal = (
            trials.query("part == @p and case == @kind", local_dict={"p": p, "kind": kind})
            for p in ("noise", "signal")
        )
        rows.append(
            [
                title,
                f"{noise['has_signal'].sum()} of {len(noise)}",
                f"{signal['covered'].sum()} of {len(signal)}",
                f"{signal['estimate'].mean():.3f}",
                f"{signal['truth'].mean():.3f}",
                f"{signal['has_signal'].sum()} of {len(signal)}",
            ]
        )
    header = ["Signal claimed on noise", "Interval covers the truth", "Mean estimate", "Mean truth"]
    return markdown(["Outcome", *header, "Real signal found"], rows)


def whole_cohorts(trials: pd.DataFrame) -> str:
    rows = [
        [
            row.case,
            row.metric,
            f"{row.estimate:.3f} ({row.low:.3f} to {row.high:.3f})",
            "yes" if row.has_signal else "no",
            f"{row.features:.0f} by {row.method}",
            f"{row.truth:.3f} on {WHOLE[row.case]}" if WHOLE[row.case] else "",
        ]
        for row in trials.itertuples()
    ]
    return markdown(["Cohort", "Metric", "Estimate", "Signal", "Features", "Second cohort"], rows)


def page(trials: pd.DataFrame) -> str:
    trials = trials.assign(
        excess=trials["estimate"] - trials["truth"],
        covered=trials["truth"].between(trials["low"], trials["high"]),
    )
    parts = {part: own.dropna(axis=1, how="all") for part, own in trials.groupby("part")}
    honesty = {"Estimate": "estimate", "Held out": "truth", "Estimate less held out": "excess"}
    quality = {"`discover`": "truth", "Its features": "features"}
    quality |= {"Lasso": "lasso", "Its features ": "lasso_features"}
    quality |= {"Lasso, prepared alike": "prepared", "Its features  ": "prepared_features"}
    beside = parts["quality"].merge(parts["lasso"], on=["case", "seed"])
    shares = " or ".join(f"{share:.0%}" for share in STRENGTHS)
    return f"""# How honest and how good is `discover`?

Measured by `python -m benchmarks.discovery_study` with fsbench {fsbench.__version__} on
{processor_name()}. `discovery.csv` has every trial. `fsbench datasets` credits the cohorts.

## The estimate against held-out rows

The two-class development cohorts, on which the defaults were settled with other splits. Each is
split 60:40, {SPLITS} times and by group; `discover` sees the 60%. AUC in per cent.

{by_case(parts["honesty"], honesty, [100] * 3)}

## Simulations

{ROWS} rows of {FEATURES} correlated features. The outcome is noise, or a few features explain
{shares} of it. The truth is the final model's score on {FRESH_ROWS:,} fresh rows.

{simulations(trials)}

## Beside a tuned lasso

The arena's two-class cohorts, on which nothing was settled, split in the same way. The lasso is
scikit-learn's L1 `LogisticRegressionCV` on standardised values, tuned by AUC in five folds.
Held-out AUC in per cent.

{by_case(beside, quality, [100, 1] * 3)}

## Whole cohorts

One run on all rows of each, with 95% intervals. The cytometry of ool's second cohort is shifted,
which `discover` warns of; `ool:Proteomics` leaves that block out.

{whole_cohorts(parts["whole"])}
"""


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.discovery_study")
    parser.add_argument("--out", type=Path, default=Path("results"))
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    table = run_trials(options.jobs)
    options.out.mkdir(parents=True, exist_ok=True)
    table.to_csv(options.out / "discovery.csv", index=False, float_format="%.4g")
    (options.out / "discovery.md").write_text(page(table))
