"""Do the models of `discover` travel to a new cohort? Writes cohorts.md and cohorts.csv.

Trials are kept in build/cohorts, so that the study resumes; delete it when the code changes.
"""

import pandas as pd

import fsbench
from benchmarks.timing import markdown
from benchmarks.validation.cohorts_trials import (
    COHORTS,
    DRIVERS,
    FEATURES,
    ROWS_IN_A_COHORT,
    SITE_MARKERS,
    TREES,
    aligned,
    collection,
    new_cohort,
    panel_alone,
    peers,
    published_formula,
    simulated,
)
from benchmarks.validation.resumable import Plan, count_of, main
from fsbench.core.processor import processor_name
from fsbench.outcomes.registry import METRIC_NAMED

COLLECTIONS = ("crc", "icb", "stemcells", "ovarian", "loris")
MICROBIOMES, SPLITS = ("gevers", "kostic", "qin2014", "ravel", "sokol", "turnbaugh"), 5
NOISE_TRIALS = {
    "classes cohort": 100,
    "continuous cohort": 50,
    "survival cohort": 50,
    "classes batch": 60,
    "classes ignored": 5,
}
SIGNAL_TRIALS = {"classes cohort": 20, "classes batch": 10, "classes ignored": 5}
STRENGTH = 0.5
KINDS = {"classes": "Two classes", "continuous": "Continuous", "survival": "Survival"}
ROLES = {"cohort": "`--cohort`", "batch": "`--batch`", "ignored": "not named"}


def plans() -> list[Plan]:
    cohorts = {name: collection(name).cohort_names for name in COLLECTIONS}
    return [
        *(("new", new_cohort, (name, each)) for name in COLLECTIONS for each in cohorts[name]),
        *(("peers", peers, ("crc", each)) for each in cohorts["crc"]),
        *(("formula", published_formula, ("loris", each)) for each in cohorts["loris"]),
        ("aligned", aligned, ("ool", "ool_validation")),
        *(("panel", panel_alone, (name, s)) for name in MICROBIOMES for s in range(SPLITS)),
        *(("noise", simulated, (c, 0, s)) for c, n in NOISE_TRIALS.items() for s in range(n)),
        *(
            ("signal", simulated, (c, STRENGTH, s))
            for c, n in SIGNAL_TRIALS.items()
            for s in range(n)
        ),
    ]


def part(trials: pd.DataFrame, name: str) -> pd.DataFrame:
    return trials[trials["part"] == name].dropna(axis=1, how="all")


def new_cohorts(trials: pd.DataFrame) -> str:
    def row(title: str, metric: str, own: pd.DataFrame) -> list[str]:
        estimate, truth = 100 * own.groupby("case")[["estimate", "truth"]].mean().mean()
        ranged = own.dropna(subset="range_low")
        held = ranged["truth"].between(ranged["range_low"], ranged["range_high"])
        scores = [f"{estimate:.1f}", f"{truth:.1f}", f"{estimate - truth:+.1f}"]
        return [title, metric, str(len(own)), *scores, count_of(held) if len(held) else "no range"]

    new = part(trials, "new")
    rows = [
        row(name, METRIC_NAMED[own["metric"].iloc[0]].title, own)
        for name, own in new.groupby("case", sort=False)
    ]
    header = ["Estimate", "New cohort", "Estimate less new cohort", "The range held it"]
    table = markdown(
        ["Collection", "Metric", "Cohorts", *header], [*rows, row("**Mean**", "", new)]
    )
    return f"""## The estimate against a new cohort

Each cohort is held out in turn. `discover` sees only the others, and leaves each of those out for
its estimate. Its model is then applied to the new cohort as it is, with no alignment. Scores are
means in per cent; in the last row each collection counts once. The aim is a mean difference
between −3 and +2. From two cohorts `discover` gives no range.

{table}"""


def beside(trials: pd.DataFrame, other: str, columns: dict[str, str]) -> str:
    both = part(trials, "new").merge(part(trials, other), on=["case", "trial"]).set_index("trial")
    table = both[list(columns.values())].astype(float)
    table.loc["**Mean**"] = table.mean()
    factors = [1 if name.endswith("features") else 100 for name in table]
    rows = [[name, *(f"{v:.1f}" for v in row)] for name, row in (table * factors).iterrows()]
    return markdown(["New cohort", *columns], rows)


def beside_peers(trials: pd.DataFrame) -> str:
    columns = {"`discover`": "truth", "Its features": "features", "Lasso": "lasso"}
    columns |= {"Its features ": "lasso_features", "Random forest": "forest"}
    return f"""## crc, beside a lasso and a random forest

Both are scikit-learn's, and get the other cohorts pooled, with the preprocessing that `discover`
uses. The lasso is tuned by AUC in five folds; the forest has {TREES} trees and all features. AUC in
per cent; the aim is a mean of 78.

{beside(trials, "peers", columns)}"""


def beside_formula(trials: pd.DataFrame) -> str:
    columns = {"`discover`": "truth", "Its features": "features", "LORIS": "formula"}
    return f"""## loris, beside the published formula

LORIS is computed here from its published formula (Chang et al., Nature Cancer 2024). That was
fitted on Chowell_train, which is therefore no new cohort for it. AUC in per cent; the aim is a mean
within a point of the formula's.

{beside(trials, "formula", columns)}"""


def new_site(trials: pd.DataFrame) -> str:
    (second,) = part(trials, "aligned").itertuples()
    own = part(trials, "panel")
    table = 100 * own.groupby("case", sort=False)[["whole", "panel", "unasked"]].mean()
    table.loc["**Mean**"] = table.mean()
    rows = [[name, *(f"{value:.1f}" for value in row)] for name, row in table.iterrows()]
    return f"""## A new site

The validation cohort of ool (onset of labour, both blocks) is shifted. As it is, the model
withholds {second.withheld:.0f} of its {second.samples:.0f} samples. Once aligned, it has an R² of
{second.aligned:.2f}; the aim is 0.4.

Below is the AUC in per cent on held-out rows, as the mean of {SPLITS} splits of 60:40. With
`--needs panel` the model is given its panel's columns and no others; the aim is to lose at most a
point. Unasked, `discover` chose that form in {count_of(own["needs_panel"])} trials.

{markdown(["Data set", "Whole profile", "`--needs panel`", "Unasked"], rows)}"""


def case_words(case: str) -> list[str]:
    kind, role = case.split()
    return [KINDS[kind], ROLES[role]]


def simulations(trials: pd.DataFrame) -> str:
    noise = [
        [*case_words(case), count_of(own["has_signal"]), f"{own['estimate'].mean():.3f}"]
        for case, own in part(trials, "noise").groupby("case", sort=False)
    ]
    counts = ["features", "drivers", "site_markers", "by_chance"]
    signal = [
        [*case_words(case), count_of(own["has_signal"]), *(f"{v:.1f}" for v in own[counts].mean())]
        for case, own in part(trials, "signal").groupby("case", sort=False)
    ]
    header = ["Signal found", "Panel", "True features", "Site markers", "Site markers by chance"]
    return f"""## Simulations

{COHORTS} sites of {ROWS_IN_A_COHORT} samples differ in the level of all {FEATURES} features, and in
their outcome; with two classes, from about 18% to 82% are cases. {SITE_MARKERS} features only mark
the site, and rise with its outcome. Where no feature matters, the aim is to claim signal in at most
7% of trials.

{markdown(["Outcome", "The site is", "Signal claimed", "Mean estimate"], noise)}

Below, {DRIVERS} features explain {STRENGTH:.0%} of the outcome within a site. Counts are means. A
panel that is larger than {DRIVERS} is filled with other features, so the last column says how many
site markers it would hold if those were drawn at random.

{markdown(["Outcome", "The site is", *header], signal)}"""


SECTIONS = (new_cohorts, beside_peers, beside_formula, new_site, simulations)


def page(trials: pd.DataFrame) -> str:
    opening = f"""# Do the models travel?

Measured by `python -m benchmarks cohorts-study` with fsbench {fsbench.__version__} on
{processor_name()}, in {trials["seconds"].sum() / 60:.0f} core-minutes. `cohorts.csv` has every
trial. `datasets.toml` credits the cohorts, and [the manual](../docs/cohorts.md) describes the
method. It was settled on crc and on simulations with other seeds, so crc is no independent test."""
    return "\n\n".join([opening, *(section(trials) for section in SECTIONS)]) + "\n"


if __name__ == "__main__":
    main("cohorts", plans, page)
