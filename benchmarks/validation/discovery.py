"""Is `discover` honest, and are its panels good? Writes discovery.md and discovery.csv.

Trials are kept in build/discovery, so that the study resumes; delete it when the code changes.
"""

import pandas as pd

import fsbench
from benchmarks.timing import markdown
from benchmarks.validation.discovery_trials import (
    FEATURES,
    FRESH_ROWS,
    ROWS,
    held_out,
    lasso_held_out,
    plain_noise,
    simulated,
    whole_cohort,
)
from benchmarks.validation.resumable import Plan, count_of, main
from fsbench.core.processor import processor_name

ARENA = (
    *("ALLAML", "Prostate_GE", "chowdary", "gordon", "covid", "ssi"),
    *("gevers", "kostic", "qin2014"),
)
WHOLE = {  # with their external validation cohorts
    "covid": None,
    "ssi": None,
    "ool": "ool_validation",
    "ool:Proteomics": "ool_validation",
    "chop": "rchop",
}
KINDS = {"classes": "Two classes, AUC", "continuous": "Continuous, R²", "survival": "Survival, C"}
SPLITS, STRENGTHS = 3, (0.5, 0.85)
PLAIN_NOISE, PLAIN_NOISE_TRIALS = (70, 1000), 300
NOISE_TRIALS, SIGNAL_TRIALS = 20, {"classes": 15, "continuous": 40, "survival": 15}


def plans() -> list[Plan]:
    splits = [(name, seed) for name in ARENA for seed in range(SPLITS)]
    signals = [
        (kind, strength, seed)
        for kind, trials in SIGNAL_TRIALS.items()
        for strength in STRENGTHS
        for seed in range(trials)
    ]
    return [
        *(("held out", held_out, split) for split in splits),
        *(("lasso", lasso_held_out, split) for split in splits),
        *(("plain noise", plain_noise, (PLAIN_NOISE, s)) for s in range(PLAIN_NOISE_TRIALS)),
        *(("noise", simulated, (kind, 0, s)) for kind in KINDS for s in range(NOISE_TRIALS)),
        *(("signal", simulated, arguments) for arguments in signals),
        *(("whole", whole_cohort, cohorts) for cohorts in WHOLE.items()),
    ]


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
                count_of(noise["has_signal"]),
                count_of(signal["covered"]),
                f"{signal['estimate'].mean():.3f}",
                f"{signal['truth'].mean():.3f}",
                count_of(signal["has_signal"]),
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
    return markdown(["Cohort", "Metric", "Estimate", "Signal", "Features", "External"], rows)


def page(trials: pd.DataFrame) -> str:
    trials = trials.assign(
        excess=trials["estimate"] - trials["truth"],
        covered=trials["truth"].between(trials["low"], trials["high"]),
    )
    parts = {part: own.dropna(axis=1, how="all") for part, own in trials.groupby("part")}
    columns = {"Estimate": "estimate", "Held out": "truth", "Estimate less held out": "excess"}
    columns |= {
        "Features": "features",
        "Lasso, held out": "lasso",
        "Its features": "lasso_features",
    }
    beside = parts["held out"].merge(parts["lasso"], on=["case", "trial"])
    proportions = " or ".join(f"{proportion:.0%}" for proportion in STRENGTHS)
    return f"""# How honest and how good is `discover`?

Measured by `python -m benchmarks discovery-study` with fsbench {fsbench.__version__} on
{processor_name()}, in {trials["seconds"].sum() / 60:.0f} core-minutes. `discovery.csv` has every
trial. `datasets.toml` credits the cohorts.

## The estimate against held-out rows, and beside a tuned lasso

The arena's two-class cohorts, on which no default was settled. Each is split 60:40, {SPLITS} times
and by group; `discover` sees the 60%. The lasso is scikit-learn's L1 `LogisticRegressionCV`, tuned
by AUC in five folds, on values that are preprocessed alike and standardised. AUC in per cent.

{by_case(beside, columns, [100, 100, 100, 1, 100, 1])}

## Simulations

The confidence interval's width was settled on simulations like these, with other seeds. On plain
noise of {PLAIN_NOISE[0]} × {PLAIN_NOISE[1]:,} with two classes, `discover` claimed signal in
**{count_of(parts["plain noise"]["has_signal"])}** trials; the aim is at most 4%.

Below are {ROWS} rows of {FEATURES} correlated features. The outcome is noise, or a few features
explain {proportions} of it. The truth is the final model's score on {FRESH_ROWS:,} fresh rows.

{simulations(trials)}

## Whole cohorts

One run on all rows of each, with 95% confidence intervals. The last column scores every sample of
an external validation cohort. The cytometry of ool's is shifted, which `discover` warns of;
`ool:Proteomics` leaves that block out.

{whole_cohorts(parts["whole"])}
"""


if __name__ == "__main__":
    main("discovery", plans, page)
