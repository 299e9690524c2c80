"""What would look certain, and is not."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from tests.helpers import planted, write_csv

CHEAP = "--method anova --classifier linear --top 3 --jobs 1 --format csv"


def visits(name, first_patient, seed):
    patients = np.arange(60) // 3
    X, _ = planted(seed=seed, shift=0)
    X[:, 0] += 20 * (patients % 2)
    ids = [f"s{seed}-{row}" for row in range(60)]
    write_csv(name, X, patients % 2, patient=[f"p{first_patient + p}" for p in patients], id=ids)


def test_a_second_cohort_shares_no_group_and_its_interval_counts_groups(cli):
    visits("first.csv", 0, 0)
    command = f"evaluate {CHEAP} --data first.csv --target group --groups patient --id id"
    visits("same.csv", 19, 1)
    assert "p19" in cli(f"{command} --test-data same.csv", 2).err
    visits("new.csv", 20, 1)
    (row,) = cli(f"{command} --test-data new.csv --repeats 1").rows
    wilson = binomtest(20, 20).proportion_ci(method="wilson").low
    assert (float(row["accuracy"]), float(row["ci_low"])) == pytest.approx((1, wilson))


def test_a_second_cohort_shares_no_sample_id(cli):
    for seed, name in enumerate(["first.csv", "second.csv"]):
        write_csv(name, *planted(seed=seed), id=[f"s{row + 59 * seed}" for row in range(60)])
    command = f"evaluate {CHEAP} --data first.csv --target group --id id --test-data second.csv"
    assert "s59" in cli(command, 2).err


@pytest.mark.parametrize(("shift", "is_found"), [(0, False), (3, True)])
def test_permutations_test_the_features_given_the_covariates(cli, shift, is_found):
    X, y = planted(shift=shift)
    write_csv("aged.csv", X, y, age=np.random.default_rng(1).normal(size=60) + 2 * y)
    command = f"evaluate {CHEAP} --data aged.csv --target group --keep age --repeats 3"
    (row,) = cli(f"{command} --permutations 19").rows
    assert float(row["chance_accuracy"]) > 0.65  # age keeps its tie to the labels
    assert (float(row["p_value"]) <= 0.05) == is_found


def test_whole_numbers_with_many_thin_levels_are_a_measurement(cli):
    X, _ = planted(150)
    days = np.random.default_rng(0).integers(-110, 0, 150)
    pd.DataFrame(X).add_prefix("g").assign(DOS=days).to_csv("days.csv", index=False)
    command = "train --method variance --repeats 1 --data days.csv --target DOS"
    assert "--outcome continuous" in cli(command, 2).err
    assert "continuous" in cli(f"{command} --outcome continuous").err
    assert f"{len(set(days))} classes" in cli(f"{command} --outcome classes").err


def test_forty_even_classes_are_classes(cli):
    X, y = planted(400, n_classes=40)
    pd.DataFrame(X).add_prefix("g").assign(face=y + 1).to_csv("faces.csv", index=False)
    assert (
        "40 classes" in cli("train --method anova --repeats 1 --data faces.csv --target face").err
    )


def test_a_consensus_of_near_copies_is_recognised_as_chosen_from_the_same_rows(cli):
    X, y = planted(d=60, shift=0)
    noise = 0.1 * np.random.default_rng(0).normal(size=(len(X), 300))
    write_csv("copies.csv", np.tile(X, 5) + noise, y)
    data = "--data copies.csv --target group --repeats 10 --jobs 1"
    cli(f"select --method mrmr {data} --top 5 --export panel.csv")
    run = cli(f"evaluate --features panel.csv {data} --classifier linear")
    assert "mrmr chose 5 of these 5 features from the same rows" in run.err


@pytest.mark.parametrize("export", ["panel.csv", "panel.npz", "panel.parquet"])
def test_a_panel_chosen_from_the_same_rows_is_called_optimistic(cli, export):
    write_csv("noise.csv", *planted(d=300, shift=0))
    data = "--data noise.csv --target group --repeats 3 --jobs 1"
    cli(f"select --method anova {data} --top 10 --export {export}")
    run = cli(f"evaluate --features {export} {data} --classifier linear --format csv")
    assert "anova chose 10 of these 10 features from the same rows" in run.err
    assert run.rows[0]["top"] == "10"
    Path("mine.txt").write_text("g1\ng2\ng3\n")
    assert "anova chose" not in cli(f"evaluate --features mine.txt {data} --classifier linear").err
