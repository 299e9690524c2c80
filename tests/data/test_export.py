import errno
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fsbench.core.errors import InputError, RunError
from fsbench.core.files import protecting
from fsbench.data import export
from fsbench.data.dataset import Dataset
from fsbench.data.export import check_export, export_table
from fsbench.data.loading import load
from fsbench.outcomes.target import Target
from tests.helpers import target_of

COHORT = """\
sample,patient,sex,=A1|A2,skipped,<b>IL6</b>,class
004,p1,F,0.1,1,-0.30000000000000004,-1
=1+1,p1,F,,2,6,1
006,p2,M,0.3,3,7,-1
007,p2,M,0.4,4,8,1
"""


@pytest.fixture
def data(write):
    return load(write(COHORT), id="sample", groups="patient", keep=["sex"])


@pytest.mark.parametrize("suffix", export.WRITERS)
def test_a_reduced_table_reads_back(data, tmp_path, suffix):
    path = tmp_path / f"panel{suffix}"
    export_table(data, np.array([2, 0]), path)
    is_arrays = suffix in (".npz", ".mat")
    options = {"groups": "groups"} if is_arrays else {"id": "sample", "groups": "patient"}
    again = load(path, keep=data.covariate_names, **options)
    assert again.feature_names == ["<b>IL6</b>", "=A1|A2"]
    for field in ("sample_ids", "class_names", "group_names", "covariate_names"):
        assert getattr(again, field) == getattr(data, field)
    np.testing.assert_array_equal(again.X, data.X[:, [2, 0]])
    for field in ("y", "groups", "covariates"):
        np.testing.assert_array_equal(getattr(again, field), getattr(data, field))


@pytest.mark.parametrize("suffix", export.WRITERS)
def test_cohorts_and_batches_are_kept(cli, tmp_path, suffix):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(48, 4))).add_prefix("g")
    table = table.assign(
        town=["Paris"] * 24 + ["Oslo"] * 24, plate=[1, 1, 2, 2] * 12, y=[0, 1] * 24
    )
    table.to_csv("towns.csv", index=False)
    run = "--data towns.csv --target y --cohort town --batch plate"
    panel = cli(f"select --method anova {run} --top 2 --export panel{suffix} --format csv").rows
    cohort, batch = ("cohort", "batch") if suffix in (".npz", ".mat") else ("town", "plate")
    again = load(f"panel{suffix}", cohort=cohort, batch=batch)
    assert again.feature_names == [row["feature"] for row in panel]
    assert again.annotations[cohort] == list(table.town)
    assert again.annotations[batch] == list(map(str, table.plate))
    scored = cli(f"evaluate --features panel{suffix} {run} --classifier linear --format csv")
    assert scored.rows[0]["top"] == "2"


def test_text_is_never_a_formula(data, tmp_path):
    export_table(data, np.array([0]), tmp_path / "panel.csv")
    lines = (tmp_path / "panel.csv").read_text().splitlines()
    assert lines[0] == "sample,'=A1|A2,sex=F,sex=M,patient,class"
    assert lines[1:3] == ["004,0.1,1.0,0.0,p1,-1", "'=1+1,,1.0,0.0,p1,1"]

    export_table(data, np.array([0]), tmp_path / "panel.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "panel.xlsx").active
    found = [(sheet[at].value, sheet[at].data_type) for at in ("B1", "A2", "A3", "B2")]
    assert found == [("=A1|A2", "s"), ("004", "s"), ("=1+1", "s"), (0.1, "n")]


def test_an_input_is_never_overwritten_under_any_name(data, tmp_path, monkeypatch):
    source = tmp_path / "table.csv"
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    monkeypatch.chdir(tmp_path)
    for spelling in ("table.csv", "new/../table.csv", "soft.csv", "hard.csv"):
        with protecting([source]), pytest.raises(InputError, match="would overwrite an input"):
            check_export(Path(spelling))
        with pytest.raises(InputError, match="would overwrite an input"):
            export_table(data, None, Path(spelling))
    assert source.read_text() == COHORT


def test_a_full_disk_leaves_the_old_export(data, write, tmp_path, monkeypatch):
    def rows_until_full(data):
        yield ["half"]
        raise OSError(errno.ENOSPC, "No space left on device")

    path = write("old", "panel.csv")
    monkeypatch.setattr(export, "_rows", rows_until_full)
    with pytest.raises(RunError, match="No space left"):
        export_table(data, None, path)
    assert path.read_text() == "old"
    assert {file.name for file in tmp_path.iterdir()} == {"table.csv", "panel.csv"}


def test_what_a_format_cannot_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"end the name in \.csv"):
        check_export(tmp_path / "panel.docx")
    wide = Dataset("wide", np.zeros((2, 20_000)), target_of(np.arange(2)), ["g"] * 20_000)
    with pytest.raises(InputError, match="16,384 columns"):
        export_table(wide, None, tmp_path / "wide.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_feature_called_class_does_not_replace_the_class(tmp_path):
    data = Dataset(
        "clash", np.eye(4)[:, :2], Target.of_classes(np.arange(4) % 2, ["a", "b"]), ["class", "g"]
    )
    export_table(data, None, tmp_path / "clash.csv")
    again = load(tmp_path / "clash.csv", target="class_")
    assert (again.feature_names, again.class_names) == (["class", "g"], ["a", "b"])
