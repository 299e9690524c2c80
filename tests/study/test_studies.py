import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from fsbench.store.files import Store
from fsbench.study.spec.parameters import method_settings
from fsbench.study.spec.study_files import read_study
from tests.helpers import stored

STUDY = """
name = "panels"
data = ["wine", { path = "cohort.csv", target = "group" }]
methods = ["anova", { name = "ridge-rfe", variant = "light", penalty = 0.1 }]
top = [3]
classifiers = ["svc"]
repeats = 3
baselines = false

[[adjust]]
data = "wine"
methods = "anova"
repeats = 2
set = { max_rows = 50 }
"""
MINE = """
import numpy as np

class Gap:
    def __init__(self, power=1):
        self.power = power

    def fit(self, X, y):
        self.scores_ = np.abs(X[y == 0].mean(axis=0)) ** self.power

class Broken:
    def fit(self, X, y):
        raise ZeroDivisionError("my own fault")
"""


@pytest.fixture
def mine(tmp_path, monkeypatch, request):
    """A user's module in the working folder, with a name that no other test has imported."""
    monkeypatch.syspath_prepend(tmp_path)
    module = f"mine_{abs(hash(request.node.name))}"
    (tmp_path / f"{module}.py").write_text(MINE)
    return module


def test_a_study_file_runs_from_any_folder(cli, cohort, tmp_path):
    Path("lab").mkdir()
    shutil.move("cohort.csv", "lab")
    Path("lab/study.toml").write_text(STUDY)
    cli("run lab/study.toml --jobs 1")
    cells = pd.read_csv("results/panels.csv", keep_default_na=False)
    assert cells[["data", "method", "variant", "repeats", "shortcuts"]].values.tolist() == [
        ["wine", "anova", "", 2, "selected on 50 rows"],
        ["wine", "ridge-rfe", "light", 3, ""],
        ["cohort", "anova", "", 3, ""],
        ["cohort", "ridge-rfe", "light", 3, ""],
    ]
    narrowed = cli("run lab/study.toml --data wine --method anova --repeats 1 --format csv").rows
    assert [(row["data"], row["repeats"]) for row in narrowed] == [("wine", "1")]


def test_an_adjusted_share_is_one_data_sets_and_the_repeats_give_the_means(cli, cohort):
    Path("study.toml").write_text(STUDY + '[[adjust]]\ndata = "wine"\ntrain_share = 0.4\n')
    cli("run study.toml --jobs 1")
    cells, repeats = (pd.read_csv(f"results/panels{end}.csv") for end in ("", "-repeats"))
    assert cells["split"].tolist() == ["40:60", "40:60", "70:30", "70:30"]
    scores = repeats.groupby(["data", "method"], sort=False)["score"]
    assert scores.count().tolist() == cells["repeats"].tolist()
    assert scores.mean().tolist() == pytest.approx(cells["score"].tolist(), abs=1e-12)


@pytest.mark.parametrize(
    ("old", "new", "mention"),
    [
        ("repeats = 3", "repeat = 3", "did you mean 'repeats'"),
        ("target =", "traget =", "did you mean 'target'"),
        ("penalty", "penalti", "did you mean 'penalty'"),
        ("top = [3]", "top = [0]", "top is 0"),
        ("repeats = 2", "train_share = 0.5", "names only data"),
        ("top = [3]", "top = [3", "not valid TOML"),
        ('"panels"', '"../panels"', "must suit a file"),
    ],
)
def test_a_fault_in_a_study_file_is_named(cli, cohort, old, new, mention):
    Path("study.toml").write_text(STUDY.replace(old, new))
    assert mention in cli("run study.toml", 2).err


@pytest.mark.parametrize("name", ["demo", "table1", "table4", "table5", "bfs"])
def test_built_in_studies_name_real_methods_and_parameters(name):
    study = read_study(name)
    for adjustment in study.adjust:
        assert set(adjustment.methods) <= {method.name for method in study.methods}
        assert set(adjustment.data) <= {data.path for data in study.data}
        method_settings(study.model_copy(update={"set": adjustment.set}))
    assert len(method_settings(study)) >= len(study.methods)


@pytest.mark.parametrize("name", ["table1", "table4", "table5", "bfs"])
def test_every_method_of_a_papers_table_selects_on_the_same_rows(name):
    for adjustment in read_study(name).adjust:
        assert not any(key.endswith("max_rows") for key in adjustment.set)


def test_a_data_set_that_cannot_be_fetched_is_marked_and_the_rest_go_on(cli, monkeypatch):
    from fsbench.core.errors import RunError
    from fsbench.data.loading import read_data

    def offline(name, options):
        if name == "GLIOMA":
            raise RunError("no network")
        return read_data(name, options)

    monkeypatch.setattr("fsbench.study.plan.planner.read_data", offline)
    run = cli("run table4 --data GLIOMA,wine --method anova --repeats 2 --top 3 --classifier svc")
    page = Path("results/table4.md").read_text()
    assert "no network" in run.err
    assert "no network" not in page
    assert "Not run: GLIOMA. The data could not be fetched" in page
    assert set(pd.read_csv("results/table4.csv").data) == {"wine"}


def test_a_users_method_takes_parameters_and_an_edit_invalidates_its_runs(cli, cohort, mine):
    command = f"select --method {mine}:Gap {cohort} --repeats 1 --top 3 --format csv --jobs 1"
    plain, squared = cli(command).rows, cli(f"{command} --set power=2").rows
    assert {row["feature"] for row in plain} == {"g3", "g11", "g17"}
    assert float(squared[0]["score"]) == pytest.approx(float(plain[0]["score"]) ** 2)
    assert "Computing" not in cli(command).err
    Path(f"{mine}.py").write_text(MINE + "# edited\n")
    assert "Computing" not in cli(command).err
    Path(f"{mine}.py").write_text(MINE + "EDITED = True\n")
    assert "Computing 1 fit" in cli(command).err


@pytest.mark.parametrize(
    "method",
    [
        "sklearn.feature_selection:SelectKBest",
        "sklearn.linear_model:RidgeClassifier",
        "sklearn.ensemble:ExtraTreesClassifier",
        "sklearn.feature_selection:SelectFwe",
    ],
)
def test_a_scikit_learn_estimator_is_a_method(cli, cohort, method):
    rows = cli(f"select --method {method} {cohort} --repeats 2 --top 3 --format csv --jobs 1").rows
    assert {row["feature"] for row in rows} == {"g3", "g11", "g17"}


def test_a_failing_method_is_marked_and_the_rest_finish(cli, cohort, mine):
    run = cli(f"compare --method {mine}:Broken {cohort} --repeats 2 --classifier svc --jobs 1", 1)
    assert "my own fault" in run.err
    assert "my own fault" in Path("results/comparison.md").read_text()
    assert list(pd.read_csv("results/comparison.csv").method) == ["anova", "random", "all"]


def test_tuning_stores_each_repeats_choice(cli, cohort, home):
    fixed = "--set epochs=30 --set learning_rate=0.04 --set hidden=8 --set ann.epochs=10"
    command = f"evaluate --method sabce {cohort} {fixed} --repeats 2 --top 3 --jobs 1 --format csv"
    assert "tuned" in cli(f"{command} --tune --budget 3").rows[0]["variant"].split()
    store = Store(home / "runs")
    for record in (*store.records("selections"), *store.records("evaluations")):
        tuning = record.about["tuning"]
        best = tuning["accuracies"][tuning["candidates"].index(tuning["chosen"])]
        assert best == pytest.approx(max(tuning["accuracies"]))
        assert tuning["chosen"].items() <= record.about["params"].items()
        if record.kind == "selections":
            assert len(tuning["candidates"]) == 3
            assert not any("hidden" in candidate for candidate in tuning["candidates"])
    assert "Computing 2 fits" in cli(f"{command} --tune --budget 1").err


def test_compare_alone_reports_what_is_stored(cli, cohort, tmp_path, monkeypatch):
    first = cli(
        f"evaluate --method anova {cohort} --top 4 --classifier svc --repeats 3 --format csv"
    )
    cli("evaluate --method mrmr --data wine --top 2 --classifier svc --repeats 2")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    run = cli("compare --format csv")
    assert "Computing" not in run.err
    assert [(r["data"], r["method"], r["top"], r["repeats"]) for r in run.rows] == [
        ("cohort", "anova", "4", "3"),
        ("wine", "mrmr", "2", "2"),
    ]
    assert run.rows[0]["accuracy"] == first.rows[0]["accuracy"]
    (tmp_path / "cohort.csv").unlink()
    assert cli("compare --format csv").rows == run.rows


def test_runs_lists_and_deletes_a_selection(cli, cohort, home):
    for method in ("anova", "random"):
        cli(f"evaluate --method {method} {cohort} --top 3 --classifier svc --repeats 2")
    rows = json.loads(cli("runs --format json").out)
    assert [(r["method"], r["fits"], r["evaluations"]) for r in rows] == [
        ("anova", 2, 2),
        ("random", 2, 2),
    ]
    size = sum(path.stat().st_size for path in (home / "runs").rglob("*.h5"))
    assert sum(row["megabytes"] for row in rows) == pytest.approx(size / 1e6)
    cli("runs --delete --method random --data cohort.csv")
    assert json.loads(cli("runs --format json").out) == rows[:1]
    cli("runs --delete --all")
    assert not stored(home)
    assert not stored(home, "evaluations")


def test_runs_lists_and_deletes_one_variant(cli, cohort):
    for setting in ("", "--set penalty=0.1", "--set penalty=0.5"):
        cli(f"train --method ridge-rfe {cohort} --repeats 1 {setting}")

    def variants(options=""):
        return [row["variant"] for row in cli(f"runs --format csv {options}").rows]

    assert variants() == ["", "penalty=0.1", "penalty=0.5"]
    assert variants("--variant penalty=0.1") == ["penalty=0.1"]
    assert variants("--variant ''") == [""]
    cli("runs --delete --variant penalty=0.1")
    assert variants() == ["", "penalty=0.5"]


@pytest.mark.parametrize(
    ("options", "column", "count"),
    [
        ("gates --sweep lambda1=0.01,0.001", "elbow", 2),
        ("overlap", "overlap", 1),
        ("accuracy --top 1,3 --repeats 2", "accuracy", 2),
        ("bottleneck --set hidden=8,2 --sweep mu1=0,0.5 --sweep mu2=0.1,0.2", "error", 4),
    ],
)
def test_each_plot_writes_its_figure_and_numbers(cli, cohort, options, column, count):
    small = "--set hidden=8 --set epochs=150 --set learning_rate=0.03 --jobs 1"
    cli(f"plot {small} {options} {cohort} --name figure")
    values = pd.read_csv("results/figure.csv")[column]
    assert len(values) == count
    assert values.max() < 0.35 if column == "error" else values.min() > 0
    picture = f"figure/{options.split()[0]}.svg"
    assert b"<svg" in Path("results", picture).read_bytes()
    assert f"]({picture})" in Path("results/figure.md").read_text()


@pytest.mark.parametrize("kind", ["gates", "accuracy --top 1,3 --repeats 2"])
@pytest.mark.figures
def test_a_plots_legend_states_a_swept_value_that_is_the_default(cli, cohort, kind):
    cli(f"plot {kind} --sweep lambda1=0.01,0.001 --set epochs=5 {cohort} --name figure --jobs 1")
    (picture,) = Path("results/figure").glob("*.svg")
    for value in (0.01, 0.001):
        assert f">sabce (epochs=5 lambda1={value})<" in picture.read_text()
    assert set(pd.read_csv("results/figure.csv").variant) == {"epochs=5", "epochs=5 lambda1=0.01"}


@pytest.mark.figures
def test_a_plots_legend_states_a_default_that_was_swept_with_a_hyphen(cli, cohort):
    cli(f"plot gates --sweep pretrain-epochs=1,10 --set epochs=5 {cohort} --name figure --jobs 1")
    (picture,) = Path("results/figure").glob("*.svg")
    assert ">sabce (epochs=5 pretrain_epochs=10)<" in picture.read_text()
    assert "epochs=5" in set(pd.read_csv("results/figure.csv").variant)


def test_the_report_says_how_much_of_a_panel_was_filled_in(cli, cohort, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    Path("frugal.py").write_text(
        "import numpy as np\n"
        "class Two:\n"
        "    def __init__(self, k=2): self.k = k\n"
        "    def fit(self, X, y): self.scores_ = np.arange(X.shape[1]) / 7\n"
        "    def get_support(self): return [3, 11]\n"
    )
    cli(f"compare --method frugal:Two {cohort} --top 2,5 --repeats 2 --classifier svc --jobs 1")
    report = Path("results/comparison.md").read_text()
    assert "chose too few, on average: 3.0 of 5 for frugal:Two." in report
