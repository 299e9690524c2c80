"""The README repeats a few figures, which must be those in results/."""

import re
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results"
README = (ROOT / "README.md").read_text()

pytestmark = pytest.mark.skipif(not RESULTS.exists(), reason="an sdist has no results")


def table(first_heading):
    text = re.search(rf"^\| {first_heading} \|.*?\n\n", README, re.S | re.M)[0]
    header, _, *rows = (line[2:-2].split(" | ") for line in text.strip().splitlines())
    assert rows
    return pd.DataFrame(rows, columns=header).set_index(first_heading).astype(float)


def test_the_arena():
    board = pd.read_csv(RESULTS / "arena-leaderboard.csv", index_col="method")
    shown = table("Method")
    for method, row in shown.iterrows():
        rank, gap, stability = board.loc[method, ["mean_rank", "gap", "stability"]]
        assert list(row) == [round(rank, 1), round(100 * gap, 1), round(stability, 2)]
    assert shown.index[0] == board.index[0]
    assert f"among {len(board)} others on {board['sets'].max()} real data sets" in README


def test_table_4():
    cells = pd.read_csv(RESULTS / "table4.csv").query("top == 10").set_index(["data", "method"])
    for key, accuracy in table("Data").drop(columns="SABCE, published").stack().items():
        assert accuracy == round(100 * cells.loc[key, "accuracy"], 1), key
        assert cells.loc[key, "repeats"] == 20


def test_the_honesty_of_discover():
    shown = re.search(r"mean AUC of\s([\d.]+), and its models then score\s([\d.]+)", README)
    assert f"| **Mean** | {shown[1]} | {shown[2]} |" in (RESULTS / "discovery.md").read_text()
