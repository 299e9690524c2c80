"""Model files of formats 1 and 2. They are never regenerated: users keep such files for years."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import fsbench

STORED = Path(__file__).parent / "format_1"
PREDICT = "predict model.json --data new.csv --format csv"


def fixture_named(name, folder):
    shutil.copy(STORED / f"{name}.model.json", folder / "model.json")
    shutil.copy(STORED / f"{name}.csv", folder / "new.csv")
    return pd.read_csv(folder / "new.csv"), pd.read_csv(STORED / f"{name}.expected.csv")


@pytest.fixture
def binary(tmp_path):
    """Its panel is g11, g17 and g3, and g19 stands in for g3."""
    return fixture_named("two_classes", tmp_path)


def predicted(cli, command=PREDICT):
    Path("out.csv").write_text((finished := cli(command)).out)
    return pd.read_csv("out.csv").drop(columns="flags"), finished.err


@pytest.mark.parametrize("name", ["two_classes", "counts", "continuous", "survival"])
def test_a_stored_model_predicts_as_it_did(cli, tmp_path, name):
    new, expected = fixture_named(name, tmp_path)
    pd.testing.assert_frame_equal(predicted(cli)[0], expected, rtol=1e-9)
    model = fsbench.load_model("model.json")
    assert list(model.predict(new)) == pytest.approx(list(expected["prediction"]))
    assert list(model.predict(new.iloc[0])) == pytest.approx([expected["prediction"][0]])


@pytest.mark.parametrize(
    "name", ["two_classes", "counts", "continuous", "survival", "recalibrated"]
)
def test_a_model_of_format_2_predicts_as_it_did_also_when_saved_again(cli, name):
    stem, more = STORED.with_name("format_2") / name, "--horizon 100" * (name == "recalibrated")
    fsbench.load_model(f"{stem}.model.json").save("again.json")
    expected = pd.read_csv(f"{stem}.expected.csv").drop(columns="flags")
    for model in (f"{stem}.model.json", "again.json"):
        found, _ = predicted(cli, f"predict {model} --data {stem}.csv --format csv {more}")
        pd.testing.assert_frame_equal(found, expected, rtol=1e-9)


@pytest.mark.parametrize("name", ["two_classes", "counts", "survival"])
def test_one_row_in_any_order_with_further_columns_is_enough(cli, tmp_path, name):
    new, expected = fixture_named(name, tmp_path)
    new.iloc[:1, ::-1].assign(other=1000, note="ok").to_csv("new.csv", index=False, sep=";")
    pd.testing.assert_frame_equal(predicted(cli)[0], expected[:1], rtol=1e-9)


def test_samples_may_be_columns_and_keep_their_names(cli, binary):
    new, expected = binary
    names = [f"P{row}" for row in range(len(new))]
    new.set_axis(names)[["g3", "g11", "g17"]].T.to_csv("new.csv", index_label="gene")
    found, _ = predicted(cli, f"{PREDICT} --transpose")
    pd.testing.assert_frame_equal(found, expected.assign(sample=names), rtol=1e-9)


def test_arrays_take_the_panels_columns_or_the_whole_tables(binary, tmp_path):
    (new, expected), model = binary, fsbench.load_model(tmp_path / "model.json")
    proportions = expected[[f"probability_{name}" for name in model.classes_]].to_numpy()
    for X in (new.to_numpy(), new[model.feature_names_in_].to_numpy(), scipy.sparse.csr_array(new)):
        assert model.predict_proba(X) == pytest.approx(proportions)
    with pytest.raises(ValueError, match="X has 4 columns"):
        model.predict(np.zeros((1, 4)))


def test_a_missing_feature_is_refused_with_its_proxies(cli, binary):
    binary[0].drop(columns="g3").to_csv("new.csv", index=False)
    error = cli(PREDICT, 2).err
    assert "lack 1 of the panel's 3 features" in error
    assert "g3" in error
    assert "g19" in error


def test_a_model_of_counts_refuses_the_panel_alone(cli, tmp_path):
    new, _ = fixture_named("counts", tmp_path)
    new[fsbench.load_model("model.json").features].to_csv("new.csv", index=False)
    assert "whole profile" in cli(PREDICT, 2).err


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda new: new.assign(g3=new["g3"].mask(new.index == 0)), "missing in 1 sample ('g3')"),
        (lambda new: new.assign(g3=new["g3"].mask(new.index == 0, 99)), "far outside"),
        (lambda new: pd.concat([new] * 4) + 2, "shifted"),
    ],
)
def test_samples_unlike_the_training_ones_are_warned_of(cli, binary, change, warning):
    assert "Warning" not in predicted(cli)[1]
    change(binary[0]).to_csv("new.csv", index=False)
    found, warnings = predicted(cli)
    assert warning in " ".join(warnings.split())
    assert found.notna().all(axis=None)


def changed(**fields):
    return lambda text: json.dumps(json.loads(text) | fields)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:300], "cut short"),
        (lambda text: "", "not an fsbench model"),
        (lambda text: "[1, 2]", "not an fsbench model"),
        (lambda text: '{"learner": {}}', "not an fsbench model"),
        (lambda text: text.replace('"scale": 0.', '"scale": -0.'), "scale is missing or invalid"),
        (changed(version=99), "upgrade fsbench"),
        (changed(intercept=[1, 2]), "weights do not fit"),
        (changed(intercept=[float("nan")]), "damaged"),
        (changed(features=[]), "no features"),
        (changed(blocks=[]), "outside its block"),
    ],
)
def test_a_bad_model_file_gets_one_line(cli, binary, spoil, message):
    Path("model.json").write_text(spoil(Path("model.json").read_text()))
    (line,) = cli(PREDICT, 2).err.splitlines()
    assert message in line


def test_predict_imports_neither_torch_nor_scikit_learn(binary, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "fsbench", *PREDICT.split()]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "fsbench.model.file" in imported
    assert not imported & {"torch", "sklearn", "matplotlib", "numba"}
