"""Several cohorts, and batches: whole cohorts are left out, and nothing is about the site."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fsbench
from tests.helpers import DRIVERS, KINDS, cohort_of, stored, write_cohort

QUICK = "--max-size 5 --method anova --jobs 1"
NAMES = np.array(["paris", "tokyo", "boston"])


def three_cohorts(kind="classes", path="all.csv"):
    X, y = cohort_of(kind, n=150, d=20)
    sites = np.arange(150) // 50
    X = X + 0.3 * np.random.default_rng(0).normal(size=(3, 20))[sites]
    return write_cohort(path, X, y, study=NAMES[sites])


def only_a_site_effect(proportions=(0.15, 0.5, 0.85)):
    """Cases are commoner where the features are higher. g0 is constant within each site."""
    rng, sites = np.random.default_rng(0), np.arange(120) // 40
    y = (np.arange(120) % 40 < 40 * np.array(proportions)[sites]).astype(int)
    X = rng.normal(size=(120, 20)) + 2.0 * sites[:, None]
    X[:, 0] = 0.1 + 0.7 * sites
    return X, y, NAMES[sites]


def discovered(cli, options):
    return json.loads(cli(f"discover {options} {QUICK} --format json").out)


def split_into_files(change=lambda name, table: table):
    for name, table in pd.read_csv("all.csv").groupby("study"):
        change(name, table.drop(columns="study")).to_csv(f"{name}.csv", index=False)
    return "--data paris.csv,tokyo.csv,boston.csv --target group"


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_outcome_gets_an_estimate_for_a_new_cohort(cli, kind):
    found = discovered(cli, f"{three_cohorts(kind)} --cohort study")
    assert [(each["name"], each["samples"]) for each in found["cohorts"]] == [
        (n, 50) for n in NAMES
    ]
    assert found["has_signal"]
    assert set(found["features"]) >= DRIVERS
    mean = np.mean([each["score"] for each in found["cohorts"]])
    assert found["estimate"] == pytest.approx(mean, abs=0.02)
    assert found["range_low"] < found["ci_low"] < found["estimate"] < found["ci_high"]
    panel = pd.read_csv("results/discovery-panel.csv").set_index("feature").filter(regex="^r_")
    assert (panel.loc["g3"] > 0).all()
    assert (panel.loc["g11"] < 0).all()


@pytest.mark.figures
def test_the_page_leads_with_the_cohorts_whose_figures_are_those_of_their_samples(cli):
    found = discovered(cli, f"{three_cohorts()} --cohort study")
    page = Path(found["report"]).read_text()
    assert page.index("From cohort to cohort") < page.index("best first")
    assert "effect by cohort" in page
    predicted, table = pd.read_csv("results/discovery-predictions.csv"), pd.read_csv("all.csv")
    panel = pd.read_csv("results/discovery-panel.csv").set_index("feature")
    for each in found["cohorts"]:
        own = predicted["cohort"] == each["name"]
        is_case = table["group"][own] == "class 1"
        auc = roc_auc_score(is_case, predicted["probability_class 1"][own])
        assert each["ci_low"] < each["score"] == pytest.approx(auc)
        r = np.corrcoef(is_case, table["g3"][own])[0, 1]
        assert panel.loc["g3", f"r_{each['name']}"] == pytest.approx(r, abs=1e-4)


def test_the_labels_of_a_cohort_never_reach_its_own_predictions():
    X, y = cohort_of("classes", n=90, d=20)
    table = pd.DataFrame(X).add_prefix("g").assign(y=y, study=NAMES.repeat(30))
    flipped = table.assign(y=np.where(table["study"] == "paris", 1 - y, y))
    options = {"cohort": "study", "methods": "anova", "max_size": 2}
    first, second = (fsbench.discover(each, "y", **options).cohorts[0] for each in (table, flipped))
    assert first["score"] > 0.7
    assert second["score"] == pytest.approx(1 - first["score"])


@pytest.mark.parametrize("option", ["--cohort", "--batch"])
def test_a_site_effect_alone_is_no_signal(cli, option):
    X, y, sites = only_a_site_effect()
    options = write_cohort("all.csv", X, y, study=sites)
    assert discovered(cli, f"{options} --drop study --allow drift")["has_signal"]
    found = discovered(cli, f"{options} {option} study")
    assert not found["has_signal"]
    assert found["ci_low"] < found["guessing"] == 0.5
    assert "g0" not in found["features"]


@pytest.mark.parametrize("method", ["anova", "ridge-rfe", "lasso", "mrmr", "quorum", "relieff"])
@pytest.mark.parametrize("option", ["--cohort", "--batch"])
def test_selection_finds_the_marker_and_not_the_site(cli, option, method):
    X, y, sites = only_a_site_effect()
    X[:, 7] += 2.5 * y - 3.5 * (np.arange(120) // 40)  # pooled, it has next to no effect
    options = f"{write_cohort('all.csv', X, y, study=sites)} {option} study --method {method}"
    (row,) = cli(f"select {options} --top 1 --repeats 3 --jobs 1 --format csv").rows
    assert row["feature"] == "g7"
    assert abs(float(row["effect"])) == pytest.approx(2.5, abs=0.5)


@pytest.mark.parametrize("option", ["--cohort", "--batch"])
def test_sites_that_coincide_with_the_outcome_are_refused(cli, option):
    X, y, sites = only_a_site_effect((0, 1, 1))
    options = write_cohort("all.csv", X, y, study=sites)
    run = cli(f"discover {options} {option} study --drop g0", 2)
    assert "holds more than one outcome" in run.err


def test_files_are_pooled_by_name_as_one_table_with_a_cohort_column_would_be(cli):
    together = discovered(cli, f"{three_cohorts()} --cohort study")

    def reordered(name, table):
        return table.iloc[:, ::-1].assign(own=1.5) if name == "tokyo" else table

    pooled = discovered(cli, split_into_files(reordered))
    for key in ("estimate", "features", "cohorts"):
        assert pooled[key] == together[key]
    frames = [pd.read_csv(f"{name}.csv") for name in NAMES]
    found = fsbench.discover(frames, "group", methods="anova", max_size=5)
    assert found.estimate == together["estimate"]
    Path("copy.csv").write_text(Path("paris.csv").read_text())
    assert "also rows of paris" in cli("discover --data paris.csv,copy.csv --target group", 2).err


def test_a_cohort_of_one_class_trains_and_two_cohorts_give_no_range(cli):
    three_cohorts()
    options = split_into_files(lambda n, t: t[t["group"] == "class 1"] if n == "paris" else t)
    found = discovered(cli, options)
    assert [each["score"] is None for each in found["cohorts"]] == [True, False, False]
    assert found["has_signal"]
    assert found["range_low"] is None
    assert any("'paris': only one outcome" in each for each in found["warnings"])
    assert "cannot show how much cohorts differ" in Path(found["report"]).read_text()
    samples = sum(each["samples"] for each in found["cohorts"])
    assert json.loads(Path(found["model"]).read_text())["made"]["samples"] == samples
    predicted = pd.read_csv("results/discovery-predictions.csv")
    assert list(predicted["prediction"].isna()) == list(predicted["cohort"] == "paris")


def test_one_cohort_and_a_patient_in_two_are_refused(cli):
    X, y = cohort_of("classes", n=60, d=20)
    more = {"one": "paris", "study": NAMES.repeat(20), "patient": np.arange(60) % 59}
    options = f"discover {write_cohort('all.csv', X, y, **more)}"
    assert "needs two or more" in cli(f"{options} --cohort one --drop patient", 2).err
    assert "more than one cohort" in cli(f"{options} --cohort study --groups patient", 2).err


def test_evaluate_and_compare_leave_each_cohort_out_once(cli):
    options = (
        f"{three_cohorts()} --cohort study --method anova --top 3 --classifier linear --jobs 1"
    )
    (row,) = cli(f"evaluate {options} --permutations 2 --format csv").rows
    assert (row["repeats"], float(row["p_value"])) == ("3", pytest.approx(1 / 3))
    assert "--repeats does not apply" in cli(f"evaluate {options} --repeats 9").err
    assert "leave out --train-share" in cli(f"evaluate {options} --train-share 0.5", 2).err
    cli(f"compare {options}")
    report = Path("results/comparison.md")
    assert "3 times, by leaving one cohort out whole" in report.read_text()
    Path("all.csv").unlink()
    cli("compare")
    assert "3 times, by leaving one cohort out whole" in report.read_text()


def test_batches_change_the_keys_of_the_fits_that_they_reach_and_no_others(cli, home):
    options = f"{three_cohorts()} --method all --classifier linear,svc --repeats 1 --jobs 1"
    counts = []
    for role in ("--drop", "--batch", "--drop"):
        cli(f"evaluate {options} {role} study")
        counts.append((len(stored(home)), len(stored(home, "evaluations"))))
    assert counts == [(1, 2), (2, 3), (2, 3)]
