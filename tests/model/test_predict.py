"""`predict` gives the right sample the right answer, or none."""

import json
import shutil
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.inspection import permutation_importance
from sklearn.metrics import RocCurveDisplay, get_scorer, roc_auc_score

import fsbench
from fsbench.model.file import model_text
from fsbench.model.saving import file_of
from fsbench.pipeline.fitted import fit_pipeline
from fsbench.pipeline.predictors.linear import Linear
from fsbench.pipeline.preprocessing import Preprocessing
from fsbench.pipeline.rows import Rows
from fsbench.pipeline.steps.registry import STEPS
from tests.estimators import estimator
from tests.helpers import KINDS, cohort_of, planted, write_cohort, write_csv

MEANING = Path(__file__).parents[1] / "inputs" / "meaning"
INPUTS, FORMAT_2 = MEANING.with_name("model"), Path(__file__).with_name("format_2")
CASES = tomllib.loads((MEANING / "cases.toml").read_text())["case"]
PREDICT = "predict m.json --data new.csv --format csv"


def fit(panel, steps=(), made=None, **options):
    data = fsbench.load("train.csv", **options)
    columns = [data.feature_names.index(name) for name in panel]
    pipeline = fit_pipeline(
        data, Preprocessing.of(steps, data).fit(Rows.of(data)), columns, Linear()
    )
    file = file_of(pipeline, data, dict.fromkeys(columns, ()), made or {})
    Path("m.json").write_text(model_text(file))


@pytest.fixture
def new(cli):
    X, y = cohort_of("classes", n=90, d=30)
    table = pd.DataFrame((X / 2 + 8).round(3)).add_prefix("g")
    table = table.assign(group=y, patient=np.arange(90, 0, -1), smoker=["No", "Yes", "No"] * 30)
    table = table.assign(grade=["odd", "odd", *["high", "low", "low", "low"] * 22])
    table[:70].to_csv("train.csv", index=False)
    options = {"id": "patient", "encode": "smoker", "keep": "grade", "missing": "-1"}
    fit(["g17", "g3", "g11", "smoker=Yes"], made={"has_signal": False}, target="group", **options)
    return table[70:].reset_index(drop=True)


def predicted(cli, table, more="", status=0):
    table.to_csv("new.csv", index=False)
    return cli(f"{PREDICT} {more}", status)


@pytest.mark.parametrize("case", [c for c in CASES if "new" in c], ids=lambda c: c["name"])
def test_new_samples_are_predicted_rightly_or_withheld(cli, case):
    fitting = f"--data {MEANING / case['file']} {' '.join(case['args'])}"
    cli(f"discover --method anova --max-size 5 --jobs 1 {fitting}")
    new = f"--data {MEANING / case['new']} {' '.join(case.get('new_args', ()))}"
    status = 2 if "natural_logs" in case["name"] else 0
    rows = cli(f"predict results/discovery.model.json {new} --format csv", status).rows
    pairs = zip(rows, case["predictions"], strict=True)
    assert sum(row["prediction"] not in ("", true) for row, true in pairs) <= len(rows) / 10


def test_ids_are_trainings_column_and_row_numbers_look_like_none(cli, new):
    run = predicted(cli, new[:4].assign(patient=[3, 4, 1, 2]))
    assert [row["sample"] for row in run.rows] == ["3", "4", "1", "2"]
    assert "no signal" in run.err
    assert "threshold" in run.err
    assert predicted(cli, new.drop(columns="patient")).rows[0]["sample"] == "row 1"
    assert "fitted on" not in predicted(cli, new, "--target group").err
    assert "Left out" not in predicted(cli, new, "--target group").err


def test_levels_and_gaps_are_read_as_in_training(cli, new):
    rows = new.loc[[0] * 6].assign(patient=range(6), grade=["low"] * 4 + ["odd", ""])
    rows = rows.assign(SMOKER=["Yes", "yes", "No", "unknown", "No", "No"]).drop(columns="smoker")
    yes, lower, no, unknown, thin, gap = predicted(cli, rows).rows
    assert yes["probability_1"] == lower["probability_1"] != no["probability_1"]
    assert (unknown["prediction"], "'unknown'" in unknown["flags"]) == ("", True)
    assert thin["probability_1"] == no["probability_1"]
    assert predicted(cli, rows[5:]).rows == [gap]
    assert predicted(cli, new[:1].assign(g3=-1)).rows[0]["flags"] == "missing: 'g3'"


@pytest.mark.parametrize("factor", [0, np.nan, np.log(2), 100])
def test_a_lone_sample_of_the_wrong_kind_is_withheld(cli, new, factor):
    wrong = new[:1].assign(**(new[:1].filter(regex=r"g\d") * factor))
    (row,) = predicted(cli, wrong, status=2).rows
    assert (row["prediction"], bool(row["flags"])) == ("", True)
    assert predicted(cli, wrong, "--anyway").rows[0]["prediction"]


@pytest.mark.parametrize("steps", [*STEPS, "auto"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_samples_row_depends_on_nothing_but_the_sample(cli, kind, steps):
    X, y = cohort_of(kind, n=68, d=30)
    counts = np.random.default_rng(0).poisson(np.exp(X + 3))
    write_cohort("train.csv", counts[:60], y[:60])
    roles = {"continuous": {"target": "level", "outcome": kind}, "classes": {"target": "group"}}
    fit(["g3", "g11", "g17"], (steps,), **roles.get(kind, {"time": "days", "event": "dead"}))
    table = pd.DataFrame(counts[60:] * 1.0).add_prefix("g")
    table.iloc[0], table.iloc[1, 3], table.iloc[2] = 0, np.nan, -1
    table.insert(0, "sample", list("abcdefgh"))
    together = pd.DataFrame(predicted(cli, table).rows).set_index("sample")
    assert together["prediction"]["a"] == ""
    table.iloc[[5, 1, 3, 0]][["sample", *table.columns[:0:-1]]].to_parquet("p.parquet", index=False)
    for row in cli("predict m.json --data p.parquet --format csv").rows:
        for column, then in together.loc[row["sample"]].items():
            assert row[column] == then or float(row[column]) == pytest.approx(float(then))


def test_blocks_with_shared_names_are_never_taken_for_each_other(cli):
    X, y = cohort_of("classes", n=60, d=40)
    ids = pd.Index([f"P{row}" for row in range(60)], name="sample")
    rna, protein = (pd.DataFrame(part, ids).add_prefix("g") for part in (X[:, 20:], X[:, :20]))
    rna.assign(group=y).to_csv("train.csv")
    protein.to_csv("protein.csv")
    fit(["protein:g3", "protein:g11"], target="group", join="protein.csv")
    assert "--join" in cli("predict m.json --data train.csv", 2).err
    swapped = cli("predict m.json --data protein.csv --join train.csv").out
    assert swapped == cli("predict m.json --data train.csv --join protein.csv").out


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model["covariates"].clear(),
        lambda model: model["features"][0].update(name="g3"),
        lambda model: model["features"][0].update(scale=1e-320),
    ],
)
def test_an_edited_model_is_refused(cli, new, edit):
    edit(model := json.loads(Path("m.json").read_text()))
    Path("m.json").write_text(json.dumps(model))
    (line,) = predicted(cli, new, status=2).err.splitlines()
    assert "damaged" in line


def test_python_matches_by_name_and_works_with_scikit_learn(new):
    import pyarrow as pa

    fit(["g17", "g3", "g11"], target="group", id="patient")
    model, X, y = fsbench.load_model("m.json"), new.filter(regex=r"g\d"), new["group"]
    expected = model.predict_proba(X)
    for same in (pa.table(X.iloc[:, ::-1]), X[model.features].to_numpy()):
        assert model.predict_proba(same) == pytest.approx(expected)
    assert model.score(X, y * 1.0) > 0.8
    assert get_scorer("roc_auc")(model, X, y) > 0.9
    found = permutation_importance(model, X, y, n_repeats=1, random_state=0)
    assert {*X.columns[found.importances_mean != 0]} <= {*model.features}


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_a_selector_fills_the_gaps_of_whole_numbers(output):
    X = pd.DataFrame({"a": [1, 2, None, 7, 8, 9], "b": [1, 2] * 3}, dtype="Int64")
    if output == "polars":
        X = pytest.importorskip("polars").from_pandas(X)
    selector = estimator("anova")(k=1).set_output(transform=output).fit(X, [0, 0, 0, 1, 1, 1])
    assert np.asarray(selector.transform(X), float)[2, 0] == pytest.approx(5.4)


def test_a_row_of_totals_is_withheld(cli, new):
    rows = predicted(cli, new[:3].assign(patient=["a", "b", "Total"])).rows
    assert [bool(row["prediction"]) for row in rows] == [True, True, False]


def test_a_batch_of_cases_alone_is_neither_shifted_nor_withheld(cli):
    X, y = planted(n=200, d=30)
    write_cohort("train.csv", X[:100], y[:100])
    fit(["g3", "g11", "g17"], target="group")
    run = predicted(cli, pd.DataFrame(X[100:][y[100:] == 1]).add_prefix("g"))
    assert {row["prediction"] for row in run.rows} == {"class 1"}
    assert "shifted" not in run.err


def test_a_lone_value_under_the_limit_is_low_and_not_lacking(cli, new):
    assert "give the limit" in predicted(cli, new[:1].assign(g3="<LOD"), status=2).err
    train = pd.read_csv("train.csv")
    train.assign(g3=train["g3"].astype(str).mask(train["g3"] < 7.2, "<LOD")).to_csv(
        "train.csv", index=False
    )
    fit(["g17", "g3", "g11"], target="group", id="patient", drop=["smoker", "grade"])

    def probability(value):
        (row,) = predicted(cli, new[:1].assign(g3=value)).rows
        return float(row["probability_1"])

    assert probability("<LOD") < probability(7.5) < probability(8)


def test_a_model_draws_scikit_learns_roc_curve(new):
    model = fsbench.load_model("m.json", anyway=True)
    shown = RocCurveDisplay.from_estimator(model, new, new["group"], ax=Figure().add_subplot())
    assert shown.roc_auc == roc_auc_score(new["group"], model.predict_proba(new)[:, 1])


@pytest.fixture
def counts(cli):
    X, y = cohort_of("classes", n=70, d=30)
    table = pd.DataFrame(np.random.default_rng(0).poisson(np.exp(1.5 * X + 1))).add_prefix("g")
    table["g0"] *= 400
    table[:60].assign(group=y[:60]).to_csv("train.csv", index=False)
    fit(["g3", "g11", "g17"], ("clr",), target="group")
    return table[60:].set_axis(pd.Index(list("abcdefghij"), name="sample"))


def test_pairs_that_a_long_table_of_counts_leaves_out_are_zeros(cli, counts):
    wide = predicted(cli, counts.reset_index(), "--anyway").rows
    long = counts.reset_index().melt("sample", var_name="taxon", value_name="reads")
    options = "--long sample,taxon,reads --anyway"
    assert (counts[["g3", "g11", "g17"]] == 0).any(axis=None)
    rows = predicted(cli, long[long["reads"] > 0].sort_values("sample"), options).rows
    for row, expected in zip(rows, wide, strict=True):
        assert float(row["probability_1"]) == pytest.approx(float(expected["probability_1"]))


def test_absent_taxa_count_by_their_share_of_the_reads(cli, counts):
    few = counts.drop(columns=["g4", "g5", "g6", "g7"]).reset_index()
    assert all(row["prediction"] for row in predicted(cli, few, "--anyway").rows)
    assert "'g0'" in predicted(cli, counts.drop(columns="g0").reset_index(), status=2).err


def test_the_layer_of_training_is_read_again(cli):
    def write(path, rows):
        with h5py.File(path, "w") as file:
            file["X"], file["layers/logged"] = 100 - X[rows], X[rows]
            for group, names in (("obs", ids[rows]), ("var", [f"g{j}" for j in range(20)])):
                file[f"{group}/_index"] = np.array(names, "S")
                file[group].attrs.update({"_index": "_index", "column-order": np.array([], "S")})

    (X, y), ids = planted(n=70, d=20, shift=6), np.array([f"c{row}" for row in range(70)])
    write("train.h5ad", slice(60))
    write("new.h5ad", slice(60, None))
    pd.DataFrame({"cell": ids[:60], "group": y[:60]}).to_csv("labels.csv", index=False)
    training = "--data train.h5ad --layer logged --labels labels.csv --target group"
    cli(f"discover {training} --method anova --max-size 2 --jobs 1")
    run = cli("predict results/discovery.model.json --data new.h5ad --format csv")
    assert [int(row["prediction"]) for row in run.rows] == list(y[60:])
    assert "'logged', as in training" in run.err
    pd.DataFrame(X[60:], ids[60:]).add_prefix("g").to_csv("new.csv", index_label="cell")
    pd.DataFrame({"cell": ids[60:], "group": y[60:]}).to_csv("more.csv", index=False)
    for new in ("new.h5ad", "new.csv"):
        more = f"--test-data {new} --test-labels more.csv --method anova --max-size 2 --jobs 1"
        assert "Test data   AUC 100.0%" in cli(f"discover {training} {more}").out


def test_the_assay_of_training_is_read_again_from_a_bioconductor_object(cli):
    data = f"--data {Path(__file__).parents[1] / 'data/readers/r/experiment.rds'}"
    cli(f"discover {data} --target group --layer logged --method anova --max-size 2 --jobs 1")
    command = f"predict results/discovery.model.json {data} --anyway --format csv"
    assert cli(command).out == cli(f"{command} --layer logged").out
    assert cli(command).out != cli(f"{command} --layer negated").out


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(
    ("name", "options", "new"),
    [("zeros", "", "zeros"), ("clinic", "--features age,grade,size,nodes,pgr,er", "clinic_new")],
)
def test_zeros_and_the_sickest_patients_are_within_range(cli, name, options, new, is_stored):
    model = FORMAT_2 / f"{name}.model.json" if is_stored else "results/discovery.model.json"
    if not is_stored:
        cli(f"discover --data {INPUTS / name}.csv --target dx {options} --jobs 1")
    for table in {name, new}:
        rows = cli(f"predict {model} --data {INPUTS / table}.csv --format csv").rows
        assert {(bool(row["prediction"]), row["flags"]) for row in rows} == {(True, "")}


def test_a_clinical_sample_in_other_units_is_still_withheld(cli):
    wrong = pd.read_csv(INPUTS / "clinic_new.csv")[1:] * 100
    shutil.copy(FORMAT_2 / "clinic.model.json", "m.json")
    assert "check their units" in predicted(cli, wrong, status=2).rows[0]["flags"]


def test_columns_of_one_name_are_never_matched_by_their_order(cli):
    X, y = planted(n=70)
    names = [f"g{j}" for j in range(29)] + ["g3"]
    write_csv("train.csv", X[:60], y[:60], names)
    fit(["g3", "g11"], target="group")
    new = pd.DataFrame(X[60:], columns=names)
    assert "only their order" in predicted(cli, new, status=2).rows[0]["flags"]
    expected = [f"class {label}" for label in y[60:]]
    assert [row["prediction"] for row in predicted(cli, new, "--anyway").rows] == expected
    assert list(fsbench.load_model("m.json").predict(X[60:])) == expected


def test_the_training_table_itself_is_recognised(cli, cohort):
    cli(f"discover {cohort} --method anova --max-size 2 --jobs 1")
    table = pd.read_csv("cohort.csv")
    table[::-1].assign(more=1).to_csv("cohort.csv", index=False)
    assert "these very samples" in cli(f"predict results/discovery.model.json {cohort}").err
    write_csv("cohort.csv", *planted(seed=1))
    assert "these very" not in cli(f"predict results/discovery.model.json {cohort} --align").err
