"""The store in format_1/ was written by the first release. Never regenerate it."""

import shutil
from pathlib import Path

import pytest

from fsbench.store.files import Store

FOLDER = Path(__file__).with_name("format_1")


@pytest.fixture
def store(home):
    shutil.copytree(FOLDER / "runs", home / "runs")
    return Store(home / "runs")


def test_every_record_opens(store):
    fits = list(store.records("selections"))
    assert (len(fits), len(list(store.records("evaluations")))) == (4, 4)
    assert all(sorted(fit.arrays["order"]) == list(range(13)) for fit in fits)
    assert sum("details.front_accuracy" in fit.arrays for fit in fits) == 2


def test_it_is_listed_and_reported_without_computing(cli, store):
    listed = cli("runs --format csv").rows
    assert [(row["method"], row["fits"]) for row in listed] == [("anova", "2"), ("bfs", "2")]
    run = cli("compare --format csv")
    assert "Computing" not in run.err
    expected = (FOLDER / "accuracy.csv").read_text().splitlines()
    assert [f"{row['method']},{float(row['accuracy']):.6f}" for row in run.rows] == expected


def test_its_keys_are_still_found(cli, store):
    run = cli("evaluate --method anova --data wine --top 3 --classifier svc --repeats 2")
    assert "Computing" not in run.err
