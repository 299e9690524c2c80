import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fsbench.selectors.registry import BUILT_IN
from tests.helpers import planted, stored, target_of, write_csv

SABCE = "--method sabce --set epochs=60 --set learning_rate=0.02 --set hidden=16"
PLANTED = {"g3", "g11", "g17"}
EVALUATE_HEADER = (
    "data,method,variant,top,classifier,repeats,accuracy,std,ci_low,ci_high,balanced_accuracy,"
    "precision,recall,f1,auc"
)


def imported_by(*args):
    code = (
        "import sys; from fsbench.cli.main import main\n"
        "try: main(sys.argv[1:])\n"
        "except SystemExit as end: assert not end.code; print(*sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", code, *args], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return set(run.stdout.splitlines()[-1].split())


@pytest.mark.smoke
@pytest.mark.parametrize("args", [["--help"], ["--version"], ["train", "--help"]])
def test_help_imports_nothing_heavy(args):
    assert not imported_by(*args) & {"torch", "pandas", "sklearn", "numpy"}


@pytest.mark.smoke
def test_train_select_evaluate_and_compare(cli, cohort):
    run = f"{SABCE} {cohort} --repeats 3 --jobs 1"
    assert "Computing 3 fits" in cli(f"train {run}").err

    panel = cli(f"select {run} --top 3 --format csv")
    assert "Computing" not in panel.err
    assert panel.out.startswith("rank,index,feature,score,frequency,")
    assert {row["feature"] for row in panel.rows} == PLANTED
    assert [row["rank"] for row in panel.rows] == ["1", "2", "3"]
    assert all(row["feature"] == f"g{row['index']}" for row in panel.rows)

    scored = cli(f"evaluate {run} --top 3 --classifier ann,rf,xgb,svc --format csv")
    assert scored.out.startswith(EVALUATE_HEADER + ",metric,score,score_low,score_high,")
    assert [row["classifier"] for row in scored.rows] == ["ann", "rf", "xgb", "svc"]
    for row in scored.rows:
        assert row["variant"] == "epochs=60 hidden=16 learning_rate=0.02"
        assert 0.85 < float(row["accuracy"]) <= float(row["ci_high"]) <= 1

    table = cli(f"compare {run} --top 3").out
    assert max(map(len, table.splitlines())) <= 80
    cells = pd.read_csv("results/comparison.csv")
    assert list(cells.method) == ["sabce", "anova", "random", "all"]
    assert cells.accuracy[0] == pytest.approx(float(scored.rows[0]["accuracy"]))
    assert "**" in Path("results/comparison.md").read_text()


@pytest.mark.parametrize(
    ("flag", "added"), [("--baselines", ["anova", "random", "all"]), ("--no-baselines", [])]
)
def test_baselines_join_a_comparison_unless_declined(cli, cohort, flag, added):
    command = f"compare --method variance {cohort} --top 3 --classifier linear --repeats 2"
    rows = cli(f"{command} {flag} --format csv").rows
    assert [row["method"] for row in rows] == ["variance", *added]


def test_allow_keeps_a_column_that_looks_like_an_id(cli):
    write_csv("numbered.csv", *planted(), nr=np.arange(60))
    command = "select --method anova --data numbered.csv --target group --repeats 1 --format csv"
    genes = {f"g{j}" for j in range(30)}
    usual = cli(f"{command} --top 30")
    assert {row["feature"] for row in usual.rows} == genes
    assert "--allow" in usual.err
    allowed = cli(f"{command} --top 31 --allow nr")
    assert {row["feature"] for row in allowed.rows} == genes | {"nr"}
    assert "--allow" not in allowed.err


def test_a_stored_comparison_needs_neither_torch_nor_scikit_learn(cli):
    command = "compare --method anova --data wine --repeats 2 --top 2 --no-baselines --jobs 1"
    cli(command)
    assert not imported_by(*command.split()) & {"torch", "sklearn"}


def test_more_repeats_compute_only_the_new_ones(cli, cohort, home):
    cli(f"train --method anova {cohort} --repeats 5")
    first = {path: path.read_bytes() for path in stored(home)}
    assert "Computing 15 fits; 5 stored" in cli(f"train --method anova {cohort}").err
    assert all(path.read_bytes() == content for path, content in first.items())


def test_results_do_not_depend_on_jobs_or_on_what_was_stored(cli, cohort, monkeypatch, tmp_path):
    command = f"select {SABCE} {cohort} --top 30 --format csv"
    cli(f"{command} --repeats 1 --jobs 1")
    in_two_steps = cli(f"{command} --repeats 3 --jobs 1").out
    monkeypatch.setenv("FSBENCH_HOME", str(tmp_path / "other"))
    assert cli(f"{command} --repeats 3 --jobs 2").out == in_two_steps


@pytest.mark.parametrize("method", ["--method anova", SABCE])
def test_accuracy_stays_at_chance_on_wide_noise(cli, tmp_path, method):
    write_csv(tmp_path / "noise.csv", *planted(n=120, d=1500, informative=()))
    command = f"evaluate {method} --data noise.csv --target group --top 20 --format csv --jobs 1"
    (row,) = cli(f"{command} --repeats 8 --train-share 0.5 --classifier svc").rows
    assert 0.38 < float(row["accuracy"]) < 0.62  # a selection that saw the test rows scores 0.85


@pytest.mark.parametrize("options", ["--method anova", f"{SABCE} --tune --budget 2"])
def test_test_rows_do_not_reach_the_selection(cli, tmp_path, options):
    from fsbench.core.seeds import derive_seed
    from fsbench.data.split_proportions import SplitProportions
    from fsbench.protocols.splitting import make_split

    X, y = planted()
    X[::5, 3] = np.nan
    write_csv(tmp_path / "a.csv", X, y)
    X[make_split(target_of(y), None, SplitProportions(), derive_seed(0, 0, "split")).test] *= -50
    write_csv(tmp_path / "b.csv", X, y)
    command = f"select {options} --target group --repeats 1 --top 30 --format csv --jobs 1"
    assert cli(f"{command} --data a.csv").out == cli(f"{command} --data b.csv").out


def test_a_default_given_by_name_is_the_default_run(cli, cohort):
    cli(f"train --method ridge-rfe {cohort} --repeats 1")
    again = cli(f"train --method RIDGE_RFE {cohort} --repeats 1 --set rounds=60 --format json")
    assert "Computing" not in again.err
    assert json.loads(again.out)[0]["variant"] == ""


def test_default_sizes_above_the_number_of_features_are_dropped(cli, cohort):
    rows = cli(f"evaluate --method anova {cohort} --repeats 2 --classifier svc --format csv").rows
    assert [row["top"] for row in rows] == ["10"]


def test_a_sweep_gives_a_run_for_each_value(cli, cohort):
    command = f"train {SABCE} {cohort} --repeats 1 --jobs 1 --format csv"
    rows = cli(f"{command} --sweep lambda1=0.01,0.001").rows
    assert ["lambda1=0.01 " in row["variant"] for row in rows] == [True, False]
    assert "Computing" not in cli(f"{command} --set lambda1=0.01").err


def test_a_preset_is_labelled_and_yields_to_set(cli, cohort, home):
    command = f"train --method sabce {cohort} --repeats 1 --preset quick --set epochs=2"
    run = cli(f"{command} --format csv")
    assert run.rows[0]["variant"] == "quick epochs=2"
    assert "no gate can reach zero" in run.err
    assert "no gate can reach zero" in cli(command).err  # also once it is stored


def test_methods_lists_every_selector_with_its_defaults(cli):
    rows = {row["method"]: row for row in cli("methods --format csv").rows}
    assert list(rows) == list(BUILT_IN)
    assert "mu1=0.6" in rows["sabce"]["parameters"]
    assert all(row["about"] for row in rows.values())


@pytest.mark.parametrize(
    ("command", "status", "mention"),
    [
        ("train --method sabse {cohort}", 2, "did you mean 'sabce'"),
        ("train --method anova --data ALLAMM", 2, "ALLAML"),
        ("train --method sabce {cohort} --set epoch=5", 2, "did you mean 'epochs'"),
        ("train --method sabce {cohort} --set epochs=many", 2, "epochs is 'many'"),
        ("train --method sabce {cohort} --set epochs", 2, "KEY=VALUE"),
        ("train --method sabce {cohort} --set stg.epochs=3", 2, "stg"),
        ("train --method sabce {cohort} --set ann.width=3", 2, "hidden"),
        ("train --method sabce {cohort} --set k=3", 2, "--top"),
        ("train --method anova {cohort} --preset quick", 2, "preset"),
        ("train --method anova {cohort} --repeats 0", 2, "repeats is 0"),
        ("train --method anova {cohort} --train-share 70", 2, "train_share"),
        ("train --method anova {cohort} --device tpu", 2, "choose auto, cpu"),
        ("train --method anova {cohort} --device cuda:99", 2, "cuda:99"),
        ("train --method anova {cohort} --budget 3", 2, "--tune"),
        ("train --method anova --data cohort.csv --target grup", 2, "group"),
        ("train --method sabce {cohort} --set learning_rate=1e30 --jobs 1", 1, "non-finite"),
        ("select --method anova {cohort} --top 31", 2, "only 30"),
        ("select --method anova {cohort} --top 3 --elbow", 2, "do not go together"),
        ("select --method anova {cohort} --repeat 20", 2, "0 to 19"),
        ("select --method anova {cohort} --front", 2, "no front"),
        ("select --method mrmr {cohort} --elbow", 2, "--top"),
        ("select --method anova {cohort} --export cohort.csv", 2, "cohort.csv"),
        ("evaluate --method anova {cohort} --classifier svm", 2, "svc"),
        ("evaluate --method anova {cohort} --top ten", 2, "top is 'ten'"),
        ("evaluate {cohort}", 2, "--method"),
        ("compare", 2, "Nothing is stored"),
        ("compare --method anova {cohort} --out cohort.csv", 2, "--out"),
        ("run table6", 2, "did you mean"),
        ("runs --delete", 2, "--all"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, cohort, home, command, status, mention):
    run = cli(command.format(cohort=cohort), status)
    assert "Traceback" not in run.err
    assert run.err.splitlines()[-1].startswith("Error: ")
    assert mention in run.err.splitlines()[-1]
    assert not run.out
    assert not stored(home)
    assert not Path("results").exists()


def test_debug_shows_the_traceback(cli, cohort):
    assert "Traceback" in cli(f"train --method nope {cohort} --debug", 2).err


def test_a_fit_too_large_for_memory_is_refused_with_its_estimate(cli, cohort, monkeypatch):
    monkeypatch.setenv("FSBENCH_MEMORY_GB", "1")
    run = cli(f"train --method sabce {cohort} --set hidden=5000000 --jobs 1 --device cpu", 2)
    assert "GB of memory" in run.err
    assert "hidden" in run.err


def test_workers_for_a_classical_selector_do_not_make_the_driver_import_torch():
    command = "select --method anova --data wine --repeats 2 --top 3 --jobs 2"
    assert "torch" not in imported_by(*command.split())
