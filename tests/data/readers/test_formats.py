import gzip
import pickle
import zipfile

import h5py
import numpy as np
import openpyxl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import io, sparse

from fsbench.core.errors import FsbenchWarning, InputError
from fsbench.data.export import WRITERS, export_table
from fsbench.data.loading import load
from tests.data import writers
from tests.data.writers import SUFFIXES, WITHOUT_NAMES

AWKWARD = ["=A1|A2", "<b>IL6</b>", "[Ca2+]<5", "NA", "007", "TNF-α", "a,b", "a;b", '5" x', "#1"]
every_writer = pytest.mark.parametrize("writer", SUFFIXES, ids=lambda writer: writer.__name__)


@st.composite
def tables(draw):
    n, d = draw(st.integers(6, 9)), draw(st.integers(1, 5))
    width = draw(st.sampled_from([32, 64]))
    values = st.floats(allow_nan=False, allow_infinity=False, width=width) | st.just(np.nan)
    X = draw(arrays(np.float64, (n, d), elements=values | st.integers(-3, 3).map(float)))
    levels = draw(st.sampled_from([["None", "treated"], ["-1", "1"], ["+", "-", "é"]]))
    y = draw(st.permutations([levels[row % len(levels)] for row in range(n)]))
    return X, y, draw(st.permutations(AWKWARD))[:d]


def saved(folder, writer, X, y, names):
    path = folder / f"table{SUFFIXES[writer]}"
    return path, writer(path, X, y, names)


@pytest.fixture
def table():
    X = np.random.default_rng(0).normal(size=(12, 4))
    return X, ["a", "b"] * 6, ["g0", "g1", "g2", "g3"]


@pytest.mark.filterwarnings("error::fsbench.core.errors.FsbenchWarning")
@settings(max_examples=15, phases=[Phase.generate])  # shrinking a failure takes minutes
@given(tables())
def test_any_table_reads_back_the_same_from_every_format(tmp_path_factory, drawn):
    X, y, names = drawn
    folder, digests = tmp_path_factory.mktemp("formats"), set()
    for writer in SUFFIXES:
        path, options = saved(folder, writer, X, y, names)
        data = load(path, **options)
        np.testing.assert_array_equal(data.X, X, err_msg=writer.__name__)
        np.testing.assert_array_equal(data.y, np.unique(y, return_inverse=True)[1])
        assert data.feature_names == names or writer in WITHOUT_NAMES, writer.__name__
        assert data.name == "table"
        digests.add(data.digest)
    for suffix in WRITERS:
        export_table(data, None, folder / f"export{suffix}")
        again = load(folder / f"export{suffix}", target=None if suffix in ".npz.mat" else "outcome")
        assert (again.feature_names, again.class_names) == (names, sorted(set(y))), suffix
        digests.add(again.digest)
    assert len(digests) == 1


@pytest.mark.parametrize("writer", [w for w in SUFFIXES if w is not writers.libsvm])
def test_a_file_cut_short_is_refused_by_name(tmp_path, table, writer):
    """LIBSVM is left out: it has no header, so a shorter file is a valid one."""
    path, options = saved(tmp_path, writer, *table)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.7)])
    with pytest.raises(InputError, match=r"(?s)table\..*cut short|cut short.*table\.") as refusal:
        load(path, **options)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("writer", [writers.gct, writers.geo])
def test_a_matrix_that_lost_whole_lines_is_refused(tmp_path, table, writer):
    path, options = saved(tmp_path, writer, *table)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-2]))
    with pytest.raises(InputError, match="cut short"):
        load(path, **options)


@every_writer
def test_a_file_that_cannot_fit_is_refused_with_an_estimate(tmp_path, table, writer, monkeypatch):
    path, options = saved(tmp_path, writer, *table)
    monkeypatch.setenv("FSBENCH_MEMORY_GB", "5e-7")
    with pytest.raises(InputError, match=r"table\..* needs about .* GB"):
        load(path, **options)


def test_small_files_that_would_expand_beyond_memory_are_refused(tmp_path, write, monkeypatch):
    monkeypatch.setenv("FSBENCH_MEMORY_GB", "0.01")
    io.savemat(tmp_path / "sparse.mat", {"X": sparse.csc_array((10**7, 10**4)), "Y": [1, 2]})
    np.savez_compressed(tmp_path / "zeros.npz", X=np.zeros((2000, 1000)), y=np.arange(2000) % 2)
    write("1 1:1 2000000000:1\n0 2:1\n", "wide.libsvm")
    write(gzip.compress(b"a,b,class\n" + b"0,0,1\n" * 300_000), "long.csv.gz")
    write(gzip.compress(b"0," * 6_000_000), "line.csv.gz")
    with h5py.File(tmp_path / "unwritten.h5ad", "w") as file:
        file.create_dataset("X", (10**6, 10**6), "f4", chunks=(10, 10))
        file.create_group("obs"), file.create_group("var")
    for path in tmp_path.glob("*.*"):
        assert path.stat().st_size < 100_000
        with pytest.raises(InputError, match=f"{path.name} needs about"):
            load(path)


def test_a_sparse_index_out_of_range_is_refused(tmp_path, table):
    path, options = saved(tmp_path, writers.h5ad_csr, *table)
    with h5py.File(path, "r+") as file:
        file["X/indices"][0] = 10**9
    with pytest.raises(InputError, match="damaged"):
        load(path, **options)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_no_pickle_is_opened(tmp_path, write):
    trap = Trap(tmp_path / "sprung")
    np.savez(tmp_path / "objects.npz", X=np.eye(2), y=np.array([trap, trap]))
    with pytest.raises(InputError, match=r"'y' in objects\.npz is a pickled array"):
        load(tmp_path / "objects.npz")
    for name in ("frame.pkl", "frame.npz", "frame.csv", "frame.mat"):
        with pytest.raises(InputError, match=name.partition(".")[2]):
            load(write(pickle.dumps(trap), name))
    assert not trap.path.exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x.mat", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("x.csv", b"", "empty"),
        ("x.csv", b"\n,,\n \n", "no data"),
        ("x.csv", b"<!DOCTYPE html><html>", "web page"),
        ("x.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as plain xlsx"),
        ("x.xlsx", b"a,b\n1,2\n", "not the .xlsx file"),
        ("x.csv", "a,class\n1,é\n".encode("cp1252"), "save it as UTF-8"),
        ("x.csv", "a,class\n1,x\n".encode("utf-16"), "save it as UTF-8"),
        ("x.h5ad.gz", gzip.compress(b"\x89HDF\r\n", mtime=0), "decompress"),
    ],
)
def test_what_is_not_a_readable_table_is_named(write, name, content, cause):
    with pytest.raises(InputError, match=cause):
        load(write(content, name))


def test_an_archive_is_never_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "tables.zip", "w") as archive:
        archive.writestr("../escaped.csv", "a,class\n")
    with pytest.raises(InputError, match="zip archive; unpack it"):
        load(tmp_path / "tables.zip")


def test_content_decides_the_format_rather_than_the_name(tmp_path, table):
    options = writers.workbook(tmp_path / "book.csv", *table)
    writers.pandas_csv(tmp_path / "text.xls", *table)
    assert load(tmp_path / "book.csv", **options).digest == (
        load(tmp_path / "text.xls", **options).digest
    )


def test_arrays_with_samples_in_columns_need_transpose(tmp_path, table):
    X, y, _ = table
    np.savez(tmp_path / "turned.npz", X=X.T, y=y)
    with pytest.raises(InputError, match="12 values for 4 rows; add or remove --transpose"):
        load(tmp_path / "turned.npz")
    np.testing.assert_array_equal(load(tmp_path / "turned.npz", transpose=True).X, X)


def test_arrays_may_hold_indicator_labels_and_groups(tmp_path, table):
    y, patient = np.arange(12) % 3, np.arange(12) // 2
    io.savemat(tmp_path / "x.mat", {"X": table[0], "Y": np.eye(3)[y], "patient": patient})
    data = load(tmp_path / "x.mat", groups="patient")
    assert (data.y.tolist(), data.groups.tolist()) == (y.tolist(), patient.tolist())


def test_h5ad_annotations_are_covariates_only_on_request(tmp_path, table):
    path, options = saved(tmp_path, writers.h5ad, *table)
    assert load(path, **options).left_out == {"depth": "describes the samples"}
    kept = load(path, **options, keep=["depth"]).covariates
    np.testing.assert_array_equal(kept[:, 0], [np.nan, *range(1, 12)])


def test_a_workbook_with_several_sheets_is_not_guessed_at(tmp_path, table):
    path, options = saved(tmp_path, writers.workbook, *table)
    book = openpyxl.load_workbook(path)
    book.create_sheet("Notes", 0).append(["Measured in May"])
    book.save(path)
    with pytest.warns(FsbenchWarning, match="only the sheet 'Sheet'"):
        assert load(path, **options).X.shape == (12, 4)

    book.copy_worksheet(book["Sheet"]).delete_cols(1)
    book.save(path)
    with pytest.raises(InputError, match="choose one with --sheet"):
        load(path, **options)
    with pytest.raises(InputError, match="did you mean 'Sheet'"):
        load(path, **options, sheet="Shet")
    assert load(path, **options, sheet="Sheet Copy").X.shape == (12, 3)


def test_a_formula_without_a_value_is_not_a_gap(tmp_path, table):
    path, options = saved(tmp_path, writers.workbook, *table)
    book = openpyxl.load_workbook(path)
    book.active["B3"] = "=A3*2"
    book.save(path)
    with pytest.raises(InputError, match=r"Cell B3 of table\.xlsx is a formula"):
        load(path, **options)


def test_a_gene_name_that_became_a_date_is_pointed_out(tmp_path, table):
    path, options = saved(tmp_path, writers.workbook, *table)
    book = openpyxl.load_workbook(path)
    book.active["A1"] = np.datetime64("2020-09-02").item()
    book.save(path)
    with pytest.warns(FsbenchWarning, match="2020-09-02.* are dates"):
        load(path, **options)
