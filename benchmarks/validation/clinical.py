"""Are survival risks and thresholds right on new samples? Writes clinical.md and clinical.csv.

Trials are kept in build/clinical, so that the study resumes; delete it when the code changes.
"""

from typing import Any

import numpy as np
import pandas as pd

import fsbench
from benchmarks.timing import markdown
from benchmarks.validation.discovery_trials import discovered
from benchmarks.validation.resumable import Plan, count_of, main
from fsbench.core.processor import processor_name
from fsbench.outcomes.baseline import RISK_GROUPS
from fsbench.outcomes.survival import survival_array

FEATURES, DRIVERS, FRESH_ROWS, TRIALS = 200, 5, 4000, 30
HORIZON, WANTED = 5, 0.9
SURVIVAL_CASES = ("100 0.5", "100 1", "300 0.5", "300 1")  # rows, and the spread of log hazards
THRESHOLD_CASES = ("80 1", "80 2", "300 1", "300 2")  # rows, and the spread of log-odds


def drawn(case: str, seed: int) -> tuple[int, np.ndarray, np.ndarray, np.random.Generator]:
    """Return the number of training rows, then all rows with their true sums."""
    rows, spread = int(case.split()[0]), float(case.split()[1])
    rng = np.random.default_rng([seed, rows, round(10 * spread)])
    X = rng.normal(size=(rows + FRESH_ROWS, FEATURES))
    return rows, X, spread * X[:, :DRIVERS].sum(axis=1) / DRIVERS**0.5, rng


def risks(case: str, seed: int) -> dict[str, Any]:
    """Times are Weibull's, in whole months, and follow-up ends between 2 and 12 years."""
    rows, X, sums, rng = drawn(case, seed)
    time = 9 * (rng.exponential(size=len(X)) / np.exp(sums)) ** (1 / 1.3)
    end = rng.uniform(2, 12, len(X))
    y = survival_array(time <= end, np.ceil(12 * np.minimum(time, end)) / 12)
    model = discovered(X[:rows], y[:rows], horizon=HORIZON, seed=seed).model
    model.anyway = True
    true = -np.expm1(-((HORIZON / 9) ** 1.3) * np.exp(sums[rows:]))
    said, groups = model.predict_risk(X[rows:]), model.predict_risk_group(X[rows:])
    return {
        f"{group}_{name}": values[groups == group].mean()
        for group in RISK_GROUPS
        for name, values in (("predicted", said), ("true", true))
    }


def threshold(case: str, seed: int) -> dict[str, Any]:
    rows, X, sums, rng = drawn(case, seed)
    y = (sums + rng.logistic(size=len(X)) > 0.5).astype(int)
    found = discovered(X[:rows], y[:rows], sensitivity=WANTED, seed=seed)
    found.model.anyway = True
    is_right, row = found.model.predict(X[rows:]) == y[rows:], {}
    for name, code in (("sensitivity", 1), ("specificity", 0)):
        stated, true = getattr(found, name), is_right[y[rows:] == code].mean()
        row |= {f"{name}_stated": stated["score"], f"{name}_true": true}
        row[f"{name}_held"] = stated["ci_low"] <= true <= stated["ci_high"]
    return row


def plans() -> list[Plan]:
    parts = (("risks", risks, SURVIVAL_CASES), ("threshold", threshold, THRESHOLD_CASES))
    return [
        (part, trial, (case, seed))
        for part, trial, cases in parts
        for case in cases
        for seed in range(TRIALS)
    ]


def risk_table(trials: pd.DataFrame) -> str:
    rows = []
    for case, own in trials.groupby("case", sort=False):
        pairs = [(own[f"{group}_predicted"], own[f"{group}_true"]) for group in RISK_GROUPS]
        means = (f"{100 * said.mean():.1f} / {100 * true.mean():.1f}" for said, true in pairs)
        error = np.mean([(said - true).abs().mean() for said, true in pairs])
        rows.append([*case.split(), *means, f"{100 * error:.1f}"])
    header = ["Samples", "Spread of log hazards", "Low", "Middle", "High", "Error of one model"]
    return markdown(header, rows)


def threshold_table(trials: pd.DataFrame) -> str:
    rows = []
    for case, own in trials.groupby("case", sort=False):
        rows.append(case.split())
        for name in ("sensitivity", "specificity"):
            stated, true = (100 * own[f"{name}_{each}"].mean() for each in ("stated", "true"))
            rows[-1] += [f"{stated:.1f} / {true:.1f}", count_of(own[f"{name}_held"])]
    held = "Its CI held"
    return markdown(
        ["Samples", "Spread of log-odds", "Sensitivity", held, "Specificity", held], rows
    )


def page(trials: pd.DataFrame) -> str:
    return f"""# Are the risks and thresholds right?

Measured by `python -m benchmarks clinical-study` with fsbench {fsbench.__version__} on
{processor_name()}, in {trials["seconds"].sum() / 60:.0f} core-minutes. `clinical.csv` has every
trial, and [the manual](../docs/clinical-use.md) describes the method. {DRIVERS} of {FEATURES}
simulated features drive the outcome. Each row is the mean of {TRIALS} runs of `discover`, whose
models are judged on {FRESH_ROWS:,} new samples.

## Five-year risks

Cells are the predicted and the true risk of each risk group, in per cent; they should differ by at
most 5 points. One model errs by more than the mean does, since few samples set its baseline: the
last column is its mean absolute error in a group.

{risk_table(trials[trials["part"] == "risks"])}

## A threshold for {WANTED:.0%} sensitivity

Cells are what `discover` stated and what new samples got, in per cent; they should differ by at
most 3 points.

{threshold_table(trials[trials["part"] == "threshold"])}
"""


if __name__ == "__main__":
    main("clinical", plans, page)
