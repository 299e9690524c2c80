import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import f_classif

from tests.helpers import planted, write_csv

BFS = "--method bfs --set regions=3 --set epochs=10 --set hidden=8,8 --repeats 2 --jobs 1"


def test_the_consensus_counts_each_repeats_own_panel(cli, cohort):
    command = f"select --method anova {cohort} --repeats 5 --top 6 --format csv"
    own = Counter(row["feature"] for r in range(5) for row in cli(f"{command} --repeat {r}").rows)
    rows = cli(command).rows
    assert len(own) > 6
    assert [float(row["frequency"]) for row in rows] == [n / 5 for _, n in own.most_common(6)]
    assert all(float(row["frequency"]) == own[row["feature"]] / 5 for row in rows)


def test_a_narrow_terminal_cuts_no_name_and_no_number(cli, monkeypatch):
    X, y = planted()
    names = [f"Fusobacterium_nucleatum_subsp_animalis_{j}" for j in range(X.shape[1])]
    pd.DataFrame(X, columns=names).assign(y=y).to_csv("taxa.csv", index=False)
    command = "select --method anova --data taxa.csv --target y --repeats 2 --top 3"
    words = {}
    for width in ("40", "300"):
        monkeypatch.setenv("COLUMNS", width)
        words[width] = sorted(cli(command).out.replace("─", "").split())
    assert words["40"] == words["300"]
    assert len(set(names) & set(words["40"])) >= 3


def test_a_refit_scores_all_rows(cli, cohort):
    rows = cli(f"select --method anova {cohort} --repeats 2 --top 5 --refit --format csv").rows
    F = np.sort(f_classif(*planted())[0])[::-1]
    assert [float(row["score"]) for row in rows] == pytest.approx(F[:5], rel=1e-3)


def test_the_elbow_cuts_after_the_planted_features(cli, cohort):
    rows = cli(f"select --method anova {cohort} --repeats 3 --elbow --format csv").rows
    assert {row["feature"] for row in rows} == {"g3", "g11", "g17"}


def test_ties_are_broken_by_the_seed_and_reported(cli, tmp_path):
    X, y = planted(d=20)
    X[:, 5:] = X[:, [3]]
    write_csv(tmp_path / "copies.csv", X, y)
    command = (
        "select --method anova --data copies.csv --target group --repeats 1 --top 4 --format csv"
    )
    first, again, other = (cli(f"{command} --seed {seed}") for seed in (0, 0, 1))
    assert len(first.rows) == 4
    assert "Ties" in first.err
    assert first.out == again.out
    assert {row["index"] for row in first.rows} != {row["index"] for row in other.rows}


def test_a_method_without_scores_leaves_them_empty(cli, cohort):
    rows = cli(f"select --method random {cohort} --repeats 2 --top 2 --format csv").rows
    assert [row["score"] for row in rows] == ["", ""]


def test_a_greedy_fit_serves_small_panels_and_a_deeper_one_agrees_with_it(cli, tmp_path):
    write_csv(tmp_path / "wide.csv", *planted(d=300))
    command = "select --method mrmr --data wide.csv --target group --repeats 1 --format csv"
    deep, middle, shallow = (cli(f"{command} --top {top}") for top in (200, 50, 5))
    assert "Computing" not in shallow.err
    assert shallow.rows == middle.rows[:5]
    assert [row["feature"] for row in middle.rows] == [row["feature"] for row in deep.rows[:50]]


def test_the_export_holds_the_panel_and_the_classes(cli, cohort):
    cli(f"select --method anova {cohort} --repeats 2 --top 3 --export panel.csv")
    panel, whole = pd.read_csv("panel.csv"), pd.read_csv("cohort.csv")
    assert {"g3", "g11", "g17"} == set(panel.filter(regex=r"^g\d"))
    np.testing.assert_array_equal(panel.g11, whole.g11)
    assert list(panel.iloc[:, -1]) == list(whole.group)


def test_awkward_names_stay_text_and_xgboost_takes_them(cli, tmp_path):
    names = [f"g{j}" for j in range(30)]
    names[3], names[11], names[17] = awkward = "=A1|A2", "<b>IL6</b>", "[red]Ca<5"
    write_csv(tmp_path / "names.csv", *planted(), names=names)
    run = "--method anova --data names.csv --target group --repeats 2 --top 3"
    assert {row["feature"] for row in json.loads(cli(f"select {run} --format json").out)} == {
        *awkward
    }
    assert "'=A1|A2" in {row["feature"] for row in cli(f"select {run} --format csv").rows}
    assert all(name in cli(f"select {run}").out for name in awkward)
    assert float(cli(f"evaluate {run} --classifier xgb --format csv").rows[0]["accuracy"]) > 0.8


@pytest.mark.smoke
def test_a_front_lists_its_networks_and_each_gives_a_panel(cli):
    rows = cli(f"select {BFS} --data planted --front --format csv").rows
    assert [(row["repeat"], row["region"]) for row in rows] == [(r, g) for r in "01" for g in "012"]
    assert sum(row["chosen"] == "True" for row in rows) == 2
    assert all(0 <= float(row[c]) <= 1 for row in rows for c in ("accuracy", "fs_score", "s_score"))

    command = f"select {BFS} --data planted --repeat 1 --top 1000 --format csv"
    from fsbench import load

    scores = {int(row["index"]): float(row["score"]) for row in cli(f"{command} --region 2").rows}
    proportion = sum(scores[j] for j in load("planted").informative) / sum(scores.values())
    assert proportion == pytest.approx(float(rows[-1]["fs_score"]), rel=1e-4)
    assert "0 to 2" in cli(f"{command} --region 3", 2).err


def test_a_constant_column_ranks_last_in_every_network_of_a_front(cli, tmp_path):
    X, y = planted()
    X[:, :3] = 7
    write_csv(tmp_path / "flat.csv", X, y)
    command = f"select {BFS} --data flat.csv --target group --top 30 --format csv"
    for region in range(3):
        last = cli(f"{command} --region {region}").rows[-3:]
        assert {row["feature"]: row["score"] for row in last} == {f"g{j}": "0.0" for j in range(3)}
