"""Values under a detection limit are low values, in every fold and in a saved model."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

import fsbench
from fsbench.data.undetected import is_undetected
from fsbench.pipeline.preprocessing import Preprocessing
from fsbench.pipeline.rows import Rows

NAMES = [f"p{j}" for j in range(12)]
GROUPS = ["case", "control"] * 20
VALUES = (np.random.default_rng(0).normal(25, 0.5, (40, 12))).round(2)
IS_LOW = np.zeros(VALUES.shape, bool)
IS_LOW[1:30:2, 0] = IS_LOW[5, 1] = IS_LOW[8, 2] = True  # p0 is undetected in most controls
QUICK = "--target group --method anova --jobs 1"


def save(path, rows):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def table(spelling):
    cells = np.where(IS_LOW, spelling, VALUES.astype(str))
    rows = [[f"s{at}", GROUPS[at], *row] for at, row in enumerate(cells)]
    return [["id", "group", *NAMES], *rows]


def loaded(tmp_path, spelling, **options):
    return fsbench.load(save(tmp_path / "t.csv", table(spelling)), target="group", **options)


def trained_on(data, rows, steps=()):
    return Preprocessing.of(steps, data).fit(Rows.of(data).take(rows))


pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    "spelling", ["<LOD", "< lod", "BLQ", "<LLOQ", "n.d.", "ND", "Not detected", "below LOQ", "BDL"]
)
def test_the_usual_spellings_are_one_mark_that_is_no_gap(spelling, tmp_path):
    data = loaded(tmp_path, spelling)
    assert (is_undetected(data.X) == IS_LOW).all()
    assert data.digest == loaded(tmp_path, "0", undetected=0).digest
    assert data.digest == loaded(tmp_path, "faint", undetected="Faint").digest
    gaps = loaded(tmp_path, spelling, missing=spelling)
    assert gaps.digest == loaded(tmp_path, "").digest != data.digest


@pytest.mark.parametrize(("cell", "value"), [("<0.01", 0.005), ("≤ 4", 2), ("<-3", -3)])
def test_a_stated_limit_gives_the_value(cell, value, tmp_path):
    assert (np.where(IS_LOW, value, VALUES) == loaded(tmp_path, cell).X).all()


@pytest.mark.parametrize("spelling", ["<LOD", "0"])
def test_the_low_value_comes_from_the_training_rows_alone(spelling, tmp_path):
    data = loaded(tmp_path, spelling)
    data.values[38, 0], data.values[39, 1] = 23.0, np.nan
    lows = np.where(IS_LOW, np.inf, VALUES)[:30].min(axis=0)
    prepared = trained_on(data, np.arange(30)).apply(data.values)
    np.testing.assert_array_equal(prepared, np.where(IS_LOW, lows, data.values))


@pytest.mark.parametrize("steps", [(), ("auto",)])
def test_allowed_zeros_stay_and_have_keys_of_their_own(steps, tmp_path):
    usual, allowed = loaded(tmp_path, "0"), loaded(tmp_path, "0", allow=0)
    assert (trained_on(allowed, np.arange(40), steps).apply(allowed.values) == allowed.X).all()
    assert Preprocessing.of(steps, usual).stated() != Preprocessing.of(steps, allowed).stated()


def test_a_table_without_such_values_keeps_its_keys(tmp_path):
    assert Preprocessing.of((), loaded(tmp_path, "")).stated() is None


def test_a_sample_with_nothing_detected_is_still_a_sample(tmp_path):
    rows = [*table("<LOD"), ["last", "control", *["<LOD"] * 12]]
    upright = fsbench.load(save(tmp_path / "a.csv", rows), target="group")
    turned = save(tmp_path / "b.csv", zip(*rows, strict=True))
    assert upright.shape == (41, 12)
    assert fsbench.load(turned, target="group", transpose=True).digest == upright.digest


@pytest.mark.parametrize(
    ("spelling", "option"), [("<LOD", ""), ("0", ""), ("-1", "--undetected=-1")]
)
def test_a_lone_new_sample_is_treated_as_the_training_samples_were(spelling, option, cli):
    header, *rows = table(spelling)
    save("t.csv", [header, *rows])
    cli(f"discover --data t.csv {QUICK} --max-size 1 --prepare none --out found {option}")
    (model,) = Path("found").glob("*.model.json")

    def predicted(cell, *others):
        save("new.csv", [["id", "p0"], ["new", cell], *others])
        out = cli(f"predict {model} --data new.csv --format csv").out
        return next(csv.DictReader(io.StringIO(out)))

    lowest = predicted(np.sort(VALUES[~IS_LOW[:, 0], 0])[:3].mean())  # a model keeps no one's own
    assert lowest["prediction"] == "control"
    assert predicted(spelling) == predicted("BLQ") == predicted(spelling, ["other", 24.5]) == lowest


def test_a_model_without_a_low_value_refuses_to_use_the_mean(tmp_path):
    steps = trained_on(loaded(tmp_path, "25"), np.arange(40))
    new = loaded(tmp_path, "<LOD").values
    assert steps.apply(new, np.array([7])).shape == (40, 1)
    with pytest.raises(ValueError, match="trained on none"):
        steps.apply(new, np.array([0]))


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "npz"])
def test_an_export_keeps_them(suffix, tmp_path):
    from fsbench.data.export import export_table

    data = loaded(tmp_path, "<LOD")
    export_table(data, None, path := tmp_path / f"out.{suffix}")
    again = fsbench.load(path, **({} if suffix == "npz" else {"target": "group"}))
    assert (is_undetected(again.X) == IS_LOW).all()


def test_inspect_counts_them_apart_from_gaps(cli):
    save("t.csv", table("<LOD"))
    (facts,) = json.loads(cli("inspect --data t.csv --target group --format json").out)
    assert (facts["undetected"], facts["missing"]) == (IS_LOW.sum(), 0)
    both = cli("inspect --data t.csv --target group --missing 0 --undetected 0", status=2)
    assert "choose one" in both.err


def test_a_stored_run_states_the_step(cli):
    save("t.csv", table("<LOD"))
    cli(f"evaluate --data t.csv {QUICK} --top 1 --repeats 2 --classifier linear")
    assert "below_limit" in cli("runs --format csv").out
