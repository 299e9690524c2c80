"""Measurements, survival, counts, covariates, blocks and batches, as a user meets them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fsbench.core.seeds import derive_seed
from fsbench.data.split_proportions import SplitProportions
from fsbench.protocols.splitting import make_split
from fsbench.study.work import perform
from tests.helpers import DRIVERS, KINDS, cohort_of, outcome_from, target_of, write_cohort

CHEAP = "--top 3 --jobs 1 --format csv"
STEPS = ["none", "log", "cpm", "clr", "prevalence=0.3", "auto"]


def counts(n, d, seed=0):
    rng = np.random.default_rng(seed)
    return rng.poisson(rng.lognormal(0, 2, d) * rng.uniform(0.5, 2, (n, 1))).astype(float)


@pytest.mark.parametrize(("kind", "metric"), [("continuous", "r2"), ("survival", "c_index")])
def test_the_main_job(cli, kind, metric):
    data = write_cohort("c.csv", *cohort_of(kind, n=200))
    assert kind in cli(f"inspect {data}").out
    run = f"--method ridge-rfe {data} --repeats 4 {CHEAP}"
    assert {row["feature"] for row in cli(f"select {run}").rows} == DRIVERS
    predictors = "linear,ann,xgb" + ",rf,svc,knn" * (kind == "continuous")
    for row in cli(f"evaluate {run} --classifier {predictors}").rows:
        assert (row["metric"], row["accuracy"]) == (metric, "")
        assert float(row["score_low"]) < float(row["score"]) > 0.6, row["classifier"]
    cli(f"compare {run} --classifier linear")
    report = Path("results/comparison.md").read_text("utf-8")
    assert "Is there signal? Yes" in report
    assert f"Chance level: 0.{5 * (kind == 'survival')}00" in report


@pytest.mark.parametrize("kind", KINDS[1:])
def test_splits_keep_the_outcomes_spread(kind):
    _, y = cohort_of(kind, n=100)
    strata = target_of(y).outcome.strata(y, None)
    for seed in range(5):
        test = make_split(target_of(y), None, SplitProportions(0.7), seed).test
        assert np.abs(np.bincount(strata[test]) - 0.3 * np.bincount(strata)).max() <= 1


def test_a_method_without_a_form_for_the_outcome_lists_those_with_one(cli):
    error = cli(f"train --method svm-rfe {write_cohort('c.csv', *cohort_of('survival'))}", 2).err
    assert "svm-rfe does not take a survival outcome; these do: sabce" in error


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"days": [-1, *range(89)]}, "1 negative time"),
        ({"dead": 0}, "no events"),
        ({"dead": [1, 1] + [0] * 88}, "at least 5 are needed"),
        ({"dead": [1, 2] * 45}, "--event dead=VALUE"),
    ],
)
def test_a_survival_outcome_that_cannot_work_is_refused(cli, change, cause):
    data = write_cohort("c.csv", *cohort_of("survival"))
    pd.read_csv("c.csv").assign(**change).to_csv("c.csv", index=False)
    assert cause in cli(f"inspect {data}", 2).err


def test_events_may_be_words_and_outcomes_may_be_missing(cli):
    X, y = cohort_of("survival")
    data = write_cohort("c.csv", X, y)
    command = f"select --method anova {data} --repeats 1 {CHEAP}"
    plain, table = cli(command).out, pd.read_csv("c.csv")
    table.assign(dead=np.where(y["event"], "1:DECEASED", "0:LIVING")).to_csv("c.csv", index=False)
    assert cli(command).out == plain
    table.assign(dead=1 + y["event"]).to_csv("c.csv", index=False)
    assert cli(command.replace("--event dead", "--event dead=2")).out == plain
    table.assign(days=[None, *y["time"][1:]]).to_csv("c.csv", index=False)
    assert "Left out 1 sample" in cli(command).err
    assert "constant" in cli(f"inspect {write_cohort('c.csv', X, np.ones(90))}", 2).err


def test_a_time_among_the_features_is_refused(cli):
    X, y = cohort_of("survival")
    write_cohort("c.csv", X, y["event"] * 1, OS_MONTHS=y["time"], OS_STATUS=y["event"] * 1)
    assert "--time" in cli("inspect --data c.csv --target OS_STATUS --drop group", 2).err


def test_a_new_metric_needs_no_refit(cli, cohort):
    command = f"evaluate --method anova {cohort} --classifier linear --repeats 2 {CHEAP}"
    (first,), second = cli(command).rows, cli(f"{command} --metric brier")
    assert "Computing" not in second.err
    assert (second.rows[0]["metric"], second.rows[0]["score"]) == ("brier", first["brier"])
    assert "choose from: accuracy" in cli(f"{command} --metric r2", 2).err


@pytest.mark.parametrize("step", STEPS[1:])
def test_test_rows_change_neither_the_prepared_training_rows_nor_the_panel(cli, monkeypatch, step):
    seen, fit_all = [], perform.fit_all

    def watched(method, k, attempts, *more):
        seen.append(attempts[0].train.X)
        return fit_all(method, k, attempts, *more)

    monkeypatch.setattr(perform, "fit_all", watched)
    X, y, panels = counts(60, 80), np.arange(60) % 2, []
    for _ in range(2):
        data = write_cohort("c.csv", X, y) + " --groups none"  # the test rows become copies
        panels.append(cli(f"select --method anova {data} --prepare {step} --repeats 1 {CHEAP}").out)
        X[make_split(target_of(y), None, SplitProportions(), derive_seed(0, 0, "split")).test] = (
            1000.5
        )
    np.testing.assert_array_equal(*seen)
    assert panels[0] == panels[1]


@pytest.mark.parametrize("kind", KINDS)
def test_noise_scores_at_chance_with_every_step(cli, kind):
    """One outcome's score strays by about 0.04, however many its splits, so several are drawn."""
    rng = np.random.default_rng(0)
    outcomes = [outcome_from(rng.normal(size=300), kind, rng) for _ in range(3)]
    cohorts = [write_cohort(f"c{at}.csv", counts(300, 400), y) for at, y in enumerate(outcomes)]
    for step in STEPS:
        command = f"evaluate --method anova --classifier linear --prepare {step} --repeats 2"
        rows = [cli(f"{command} {data} --top 20 --jobs 1 --format csv").rows[0] for data in cohorts]
        assert np.mean([float(row["score"]) - float(row["guess"]) for row in rows]) < 0.06, step


def test_inspect_says_what_counts_need(cli):
    out = " ".join(
        cli(f"inspect {write_cohort('c.csv', counts(60, 80), np.arange(60) % 2)}").out.split()
    )
    assert "of them zero, at depths of" in out
    assert "prevalence=0.1,clr" in out


def test_linear_selectors_select_given_the_covariates(cli):
    X, y = cohort_of("continuous")
    age = X[:, 0] + 0.05 * X[:, 1]
    data = write_cohort("c.csv", X, y + 3 * age, age=age) + " --keep age"
    for method in ("anova", "mrmr", "lasso", "ridge-rfe"):
        panel = cli(f"select --method {method} {data} --repeats 3 {CHEAP}").rows
        assert {row["feature"] for row in panel} == DRIVERS, method
    rows = cli(f"compare --method anova {data} --classifier linear --repeats 8 {CHEAP}").rows
    assert "covariates" in [row["method"] for row in rows]
    assert "add to the covariates? Yes" in Path("results/comparison.md").read_text("utf-8")


def test_blocks_are_joined_by_id_and_a_confounded_batch_is_named(cli):
    (X, y), ids = cohort_of("classes"), [f"s{row}" for row in range(90)]
    write_cohort("rna.csv", X[:, :10], y, id=ids)
    pd.DataFrame(X[:, 10:]).add_prefix("p").assign(id=ids)[:0:-1].to_csv("prot.csv", index=False)
    sites = np.where(y ^ (np.arange(90) < 9), "north", "south")
    pd.DataFrame({"id": ids, "site": sites}).to_csv("sheet.csv", index=False)
    data = "--data rna.csv --id id --target group --join prot.csv --labels sheet.csv"
    run = cli(f"select --method anova {data} --repeats 3 {CHEAP}")
    assert {row["feature"] for row in run.rows} == {"rna:g3", "prot:p1", "prot:p7"}
    assert "prot.csv lacks 1 sample: 's0'" in run.err
    run = cli(f"select --method anova {data} --batch site --repeats 3 {CHEAP}")
    assert "'site' is confounded with the outcome" in run.err
    assert "name it with --batch" in cli(f"inspect {data}").err


@pytest.mark.parametrize(
    ("factor", "shift", "cause"), [(1, 2, "shifted"), (50, 0, "another scale")]
)
def test_a_second_cohort_that_lies_elsewhere_is_warned_of(cli, factor, shift, cause):
    data, (X, y) = write_cohort("a.csv", *cohort_of("classes")), cohort_of("classes", seed=1)
    write_cohort("b.csv", factor * X + shift, y)
    command = f"evaluate --method anova {data} --test-data b.csv --classifier linear --repeats 1"
    assert cause in cli(f"{command} {CHEAP}").err
