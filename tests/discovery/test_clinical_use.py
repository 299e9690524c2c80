"""Risks by a horizon, thresholds, prevalence, and what a reviewer finds in the report."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import fsbench
from fsbench.analysis.curves import pairs_in_order
from fsbench.analysis.time_to_event import observed_risk
from fsbench.discovery.report.ratios import alone
from fsbench.outcomes.baseline import Baseline
from fsbench.outcomes.regression import cox, regress
from fsbench.outcomes.survival import survival_array
from tests.helpers import cohort_of, write_cohort

QUICK = "--max-size 5 --method anova --jobs 1"
POSITIVE = "--positive 'class 1'"
MODEL = "results/discovery.model.json"


def discovered(cli, options):
    return json.loads(cli(f"discover {options} {QUICK} --format json").out)


def page():
    return Path("results/discovery.html").read_text()


def table_rows(title):
    """The cells of the page's table with this title, by each row's first."""
    body = page().split(title, 1)[1].split("<tbody>", 1)[1].split("</tbody>", 1)[0]
    rows = (re.findall(r"<td[^>]*>(.*?)</td>", row) for row in body.split("<tr>")[1:])
    return {row[0]: [re.sub("<.*?>", "", cell) for cell in row[1:]] for row in rows}


def predicted(cli, more=""):
    return pd.DataFrame(cli(f"predict {MODEL} --data new.csv --format csv {more}").rows)


def test_survival_risks_follow_the_horizon_and_the_groups_of_training(cli):
    X, y = cohort_of("survival", n=400, d=20)
    options = write_cohort("cohort.csv", X[:120], y[:120])
    write_cohort("new.csv", X[120:], y[120:])
    assert discovered(cli, f"{options} --horizon 12 --test-data new.csv")["horizon"] == 12
    by_12, by_5 = predicted(cli, "--anyway"), predicted(cli, "--horizon 5 --anyway")
    risk = by_12["risk"].astype(float)
    assert (by_5["risk"].astype(float) <= risk).all()
    assert risk.mean() == pytest.approx(observed_risk(y[120:], 12).value, abs=0.08)
    assert by_5["risk"].astype(float).mean() == pytest.approx(
        observed_risk(y[120:], 5).value, abs=0.05
    )
    assert list(by_5["risk_group"]) == list(by_12["risk_group"])
    means = risk.groupby(by_12["risk_group"]).mean()
    assert means["low"] < 0.2 < means["middle"] < 0.7 < means["high"]
    groups = table_rows("On new, by risk group")
    assert {name: int(row[0]) for name, row in groups.items()} == dict(
        by_12["risk_group"].value_counts()
    )
    assert "log-rank test gives p &lt; 0.001" in page()

    is_high = by_12["risk_group"] == "high"
    pd.read_csv("new.csv")[is_high].to_csv("new.csv", index=False)
    assert set(predicted(cli, "--anyway")["risk_group"]) == {"high"}
    model, new = fsbench.load_model(MODEL, anyway=True), X[120:].round(4)
    assert model.predict_risk(new) == pytest.approx(risk)
    assert model.at_horizon(5).predict_risk(new) == pytest.approx(by_5["risk"].astype(float))
    assert list(model.predict_risk_group(new)) == list(by_12["risk_group"])
    assert "followed up to" in cli(f"predict {MODEL} --data new.csv --horizon 9999", 2).err
    assert "two classes" in cli(f"predict {MODEL} --data new.csv --prevalence 0.1", 2).err


@pytest.mark.parametrize("measure", ["sensitivity", "specificity"])
def test_a_threshold_gives_new_samples_what_was_wanted_and_stated(cli, measure):
    X, y = cohort_of("classes", n=2300, d=20, strength=0.3)
    found = discovered(
        cli, f"{write_cohort('cohort.csv', X[:300], y[:300])} --{measure} 0.95 {POSITIVE}"
    )
    model = fsbench.load_model(MODEL, anyway=True)
    is_right = (model.predict(X[300:]) == "class 1") == (y[300:] == 1)
    got = {
        "sensitivity": is_right[y[300:] == 1].mean(),
        "specificity": is_right[y[300:] == 0].mean(),
    }
    assert got[measure] == pytest.approx(0.95, abs=0.03)
    assert model.threshold == found["threshold"]
    for name, proportion in got.items():
        assert found[name]["ci_low"] < proportion < found[name]["ci_high"]


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("classes", "--horizon 5", "is for survival"),
        ("survival", "--horizon 0", "above 0"),
        ("survival", "--sensitivity 0.9", "two classes"),
        ("classes", "--sensitivity 90", "as 0.9 for 90%"),
        ("classes", "--sensitivity 0.9 --specificity 0.9", "One threshold"),
        ("classes", "--specificity 0.9 --metric accuracy", "leave out --metric"),
    ],
)
def test_a_use_that_does_not_fit_is_refused_before_any_fit(cli, kind, options, message):
    run = cli(f"discover {write_cohort('cohort.csv', *cohort_of(kind, d=20))} {options}", 2)
    assert message in run.err
    assert "Computing" not in run.err


def test_a_prevalence_moves_the_probabilities_by_bayes_rule_and_no_call(cli):
    X, y = cohort_of("classes", n=120, d=20)
    discovered(cli, write_cohort("cohort.csv", X[:90], y[:90]))
    write_cohort("new.csv", X[90:], y[90:])
    plain, rare = predicted(cli), predicted(cli, "--prevalence 0.02")
    before, after = (each["probability_class 1"].astype(float) for each in (plain, rare))
    expected = expit(logit(before) + logit(0.02) - logit(y[:90].mean()))
    assert list(after) == pytest.approx(list(expected))
    assert list(rare["prediction"]) == list(plain["prediction"])
    model = fsbench.load_model(MODEL).at_prevalence(0.02)
    assert model.predict_proba(X[90:].round(4))[:, 1] == pytest.approx(after)
    assert "as 0.02" in cli(f"predict {MODEL} --data new.csv --prevalence 2", 2).err


@pytest.mark.parametrize("kind", ["continuous", "survival"])
def test_a_model_of_noise_is_shrunk_to_next_to_nothing(kind):
    outcome, spreads = None if kind == "survival" else kind, []
    for seed in range(3):
        X, y = cohort_of(kind, n=560, d=200, strength=0, seed=seed)
        model = fsbench.discover(
            X[:60], y[:60], outcome=outcome, methods="anova", max_size=10
        ).model
        model.anyway = True
        spreads.append(model.predict(X[60:]).std() / (y.std() if outcome else 1))
    assert np.mean(np.square(spreads)) < 0.05  # for a measurement, the R² that it loses


def test_the_report_has_the_flow_the_cohort_the_gaps_and_the_ratios(cli):
    X, y = cohort_of("classes", n=120, d=20, strength=0.3)
    X = X + 10
    X[:12, 3] = np.nan
    age, arm = np.arange(120) % 37 + 30, np.where(np.arange(120) < 110, "a", "b")
    options = write_cohort("cohort.csv", X, y, age=age, arm=arm)
    discovered(cli, f"{options} --keep age --where arm=a")
    assert "Of 120 samples read, 10 (not meeting arm=a) were left out" in page()
    cohort = table_rows("The cohort, by group")
    assert cohort["Samples"][:3] == ["110", *map(str, np.bincount(y[:110]))]
    assert cohort["age"][0].startswith(f"{np.median(age[:110]):g} (")
    assert cohort["g3"][-1] == "12"
    assert pd.read_csv("results/discovery-panel.csv", index_col="feature")["gaps"]["g3"] == (
        pytest.approx(12 / 110)
    )
    assert {"g3", "age"} <= table_rows("Odds ratios of the model").keys()
    assert "do not allow for selection" in page()
    assert "TRIPOD+AI" in page()


def test_a_features_odds_ratio_is_plain_logistic_regressions_given_the_covariates():
    X, y = cohort_of("classes", n=120, d=20, strength=0.3)
    table = pd.DataFrame(X).add_prefix("g").assign(y=y, age=X[:, 3] + X[:, 4])
    found = fsbench.discover(table, "y", keep="age", features=["g3", "g11"])._found
    fits = alone(found.model, found.data, np.ones(3), {}).values()
    for fit, columns in zip(fits, (["g3", "age"], ["g11", "age"], ["age"]), strict=True):
        oracle = LogisticRegression(C=1e12, tol=1e-10).fit(table[columns], y)
        assert fit.value == pytest.approx(oracle.coef_[0, 0], abs=1e-4)


def test_each_block_is_scored_alone_and_named_in_the_title(cli):
    X, y = cohort_of("classes", n=80, d=40)
    ids = pd.Index([f"P{row}" for row in range(80)], name="sample")
    pd.DataFrame(X[:, 20:], ids).add_prefix("r").assign(group=y).to_csv("rna.csv")
    pd.DataFrame(X[:, :20], ids).add_prefix("g").to_csv("protein.csv")
    discovered(cli, "--data rna.csv --join protein.csv --target group")
    assert "A panel for group in rna and protein" in page()
    scores = {name: float(row[2]) for name, row in table_rows("Each block alone").items()}
    assert scores["rna"] < 65 < 90 < min(scores["protein"], scores["All together"])


def test_pairs_are_put_in_order_where_subjects_differ_more_than_classes(cli):
    rng, subjects, y = np.random.default_rng(0), np.arange(40).repeat(2), np.arange(80) % 2
    X = rng.normal(size=(40, 1))[subjects] + 0.5 * y[:, None] + 0.1 * rng.normal(size=(80, 2))
    options = write_cohort("cohort.csv", X, y, subject=subjects)
    assert discovered(cli, f"{options} --groups subject")["estimate"] < 0.75
    assert float(re.search(r"the higher score in ([\d.]+)% of pairs", page())[1]) > 95


def test_pairs_in_order_agree_with_a_plain_loop():
    rng = np.random.default_rng(0)
    groups, marks, scores = (
        rng.integers(12, size=60),
        rng.random(60) < 0.4,
        rng.integers(4, size=60),
    )
    expected = []
    for group in np.unique(groups):
        ours, others = (scores[(groups == group) & (marks == mark)] for mark in (True, False))
        if pairs := [(np.sign(a - b) + 1) / 2 for a in ours for b in others]:
            expected.append(np.mean(pairs))
    assert pairs_in_order(groups, marks, scores) == pytest.approx(expected)


def test_a_panel_holds_no_near_copy_and_no_size_can_be_negative():
    found = fsbench.discover("breast_cancer", max_size=5, methods="ridge-rfe")
    values = fsbench.load("breast_cancer").X[:, found.panel["index"]]
    assert np.abs(np.triu(np.corrcoef(values.T), 1)).max() < 0.95
    assert found.estimate > 0.98
    assert min(each.lowest for each in found._found.model.file.features) >= 0


@pytest.mark.parametrize("drivers", [2, 30])
def test_it_says_when_random_panels_do_as_well(cli, drivers):
    X, y = np.random.default_rng(0).normal(size=(80, 30)), np.arange(80) % 2
    X[:, :drivers] += 2 * y[:, None]
    out = cli(f"discover {write_cohort('cohort.csv', X, y)} {QUICK}").out
    assert ("random features score about as well" in out) == (drivers == 30)


def test_a_threshold_needs_the_positive_class_where_the_labels_do_not_say(cli):
    X, y = cohort_of("classes", d=20)
    table = pd.DataFrame(X).add_prefix("g").assign(arm=np.where(y, "A", "B"))
    table.to_csv("cohort.csv", index=False)
    assert "--positive" in cli("discover --data cohort.csv --target arm --sensitivity 0.9", 2).err


def test_the_levels_of_a_category_have_ratios_against_its_commonest(cli):
    rng = np.random.default_rng(0)
    stage = rng.choice(["I", "II", "III"], 300, p=[0.25, 0.5, 0.25])
    X = rng.normal(size=(300, 4))
    y = (X[:, 0] + (stage == "III") + rng.logistic(size=300) > 0).astype(int)
    cli(f"discover {write_cohort('cohort.csv', X, y, stage=stage)} --keep stage --features g0")
    rows = table_rows("Odds ratios of the model")
    assert [*rows] == ["g0", "stage=I", "stage=III"]
    inputs = np.column_stack([X[:, 0], stage == "I", stage == "III"])
    oracle = np.exp(LogisticRegression(C=1e12, tol=1e-10).fit(inputs, y).coef_[0, 2])
    contrast, in_model, _, together = rows["stage=III"]
    assert (contrast, together[:4]) == ("against stage=II", f"{oracle:.2f}")
    assert float(in_model) == pytest.approx(oracle, rel=0.15)


def test_risks_follow_efrons_rule_with_times_in_whole_years(cli):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 3))
    time = np.ceil(rng.exponential(1.5 / 2.5 ** X[:, 0]))
    y = survival_array(time <= 6, time.clip(max=6))
    cli(f"discover {write_cohort('cohort.csv', X, y)} --features g0 --horizon 1 --jobs 1")
    (efron,), _ = regress(cox, y, X[:, :1])
    assert pd.read_csv("results/discovery-panel.csv")["effect"][0] == pytest.approx(efron, abs=1e-3)
    new = np.array([-1.5, 0, 1.5])
    expected = Baseline.fit(y, efron * X[:, 0], 1).risks(efron * new)
    risks = fsbench.load_model(MODEL).predict_risk(pd.DataFrame({"g0": new}))
    assert risks == pytest.approx(expected, abs=0.005)
    assert "Efron" in page()
