import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.feature_selection import f_classif

from fsbench.core.errors import FsbenchWarning, InputError
from fsbench.data.catalogue import cache
from fsbench.data.catalogue.cache import cache_path
from fsbench.data.catalogue.entries import entries, find_entry
from fsbench.data.checks.policy import findings_in
from fsbench.data.loading import load

# Stored results are keyed by these.
DIGESTS = {
    "ALLAML": "8ce15c1e7c0404f536be0e8b74b246e3",
    "GLIOMA": "b0563989158135d053f502bb569aa924",
    "Prostate_GE": "8707286fe1fe53b1c4f15c7d4aa589eb",
    "Mice_Protein": "4eadae9e79f98d533d9ac4ce9e0513ab",
    "Mice_Protein_by_mouse": "5488eb55711812192f5f2027e49531fc",
    "COIL20": "a2bb16c86710f1e4ab55662906c065b4",
    "ISOLET": "4654a4b5a648274ae21a343e4b900427",
    "MNIST": "1a2308d3f2ca3a9ed8e9787c9ecbe6e5",
    "BASEHOCK": "7b35518c996066e6d45cd120a84d7261",
    "PCMAC": "9f208d63211947536626be1cdc61abdc",
    "skfeature:colon": "88eec5c817ef2554969aabc0eaa2903f",
}


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("allaml", "ALLAML"),
        ("prostate-ge", "Prostate_GE"),
        ("SMK-CAN-187", "SMK_CAN"),
        ("coil_20", "COIL20"),
        ("fmnist", "Fashion_MNIST"),
        ("Mice", "Mice_Protein"),
        ("SKFEATURE:tox_171", "skfeature:TOX-171"),
        ("OpenML:0554", "openml:554"),
    ],
)
def test_names_ignore_case_and_hyphens(typed, name):
    assert find_entry(typed).name == name


def test_every_entry_has_a_credit_and_names_of_its_own():
    for entry in entries():
        assert entry.credit
        assert {find_entry(name).name for name in (entry.name, *entry.aliases)} == {entry.name}


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("skfeature:madelin", {}, "did you mean 'madelon'"),
        ("uci:../54", {}, "needs the data set's number"),
        ("wine", {"transpose": True}, "--transpose is for files"),
    ],
)
def test_bad_names_and_options_are_refused(source, options, cause):
    with pytest.raises(InputError, match=cause):
        load(source, **options)


@pytest.mark.parametrize(("name", "digest"), DIGESTS.items(), ids=DIGESTS)
def test_real_sets_keep_their_digests(shared, server, monkeypatch, name, digest):
    monkeypatch.setenv("FSBENCH_MIRROR", str(shared / "data"))
    assert load(name).digest == digest
    assert not server.requests


@pytest.mark.parametrize("name", ["AD1", "AD2", "planted", "breast_cancer", "wine", "digits"])
def test_offline_sets_match_their_entries_and_raise_no_alarm(name):
    data = load(name)
    assert (*data.X.shape, len(data.class_names)) == find_entry(name).shape
    assert findings_in(data) == []
    assert load(name).digest == data.digest


def test_a_bundled_set_equals_scikit_learns():
    data, (X, y) = load("wine"), load_wine(return_X_y=True)
    np.testing.assert_array_equal(data.X, X)
    np.testing.assert_array_equal(data.y, y)


def test_informative_marks_the_true_features():
    data = load("planted")
    assert set(np.argsort(-f_classif(data.X, data.y)[0])[:20]) >= set(data.informative)
    fewer = load("planted", drop=["x0"])
    assert [fewer.feature_names[j] for j in fewer.informative] == [
        f"x{j}" for j in data.informative
    ]

    data = load("AD1")
    np.testing.assert_array_equal(np.flatnonzero(abs(data.X).max(axis=0) > 1), data.informative)
    np.testing.assert_allclose(data.X[:, data.informative].std(axis=0), 1, rtol=1e-5)
    assert (str(data.proportions), data.params) == ("20:80", {"bfs": {"scale": "none"}})


def test_a_cached_set_loads_without_the_heavy_libraries():
    load("wine")
    script = "import sys, fsbench; fsbench.load('wine'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "numpy" in modules
    assert {"sklearn", "torch", "pandas", "scipy"}.isdisjoint(modules)


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[:5000], lambda b: b[:9000] + bytes([b[9000] ^ 1]) + b[9001:]],
    ids=["emptied", "cut", "one bit"],
)
def test_a_damaged_cache_entry_is_rebuilt(damage, recwarn):
    digest, path = load("planted").digest, cache_path("planted")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.warns(FsbenchWarning, match="is damaged"):
        assert load("planted").digest == digest
    assert load("planted").digest == digest
    assert not recwarn


def test_a_newer_cache_entry_is_refused_and_left_alone(monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(cache, "FORMAT_VERSION", cache.FORMAT_VERSION + 1)
        load("planted")
    before = cache_path("planted").read_bytes()
    with pytest.raises(InputError, match="newer fsbench"):
        load("planted")
    assert cache_path("planted").read_bytes() == before
