"""The pages that say whether each paper reproduces hold the figures of the CSV files."""

from pathlib import Path

import pandas as pd
import pytest

from benchmarks.claims import bfs, sabce
from benchmarks.claims.table import Claim, reproduced
from fsbench.analysis.statistics import Estimate

RESULTS = Path(__file__).parents[1] / "results"
needs_results = pytest.mark.skipif(not RESULTS.exists(), reason="an sdist has no results")


@pytest.mark.parametrize(
    ("cases", "verdict"),
    [
        ([True, True], "Held"),
        ([True, None], "Held in part"),
        ([True, False], "Held in part"),
        ([False, None], "Did not hold"),
        ([None, None], "Not settled"),
        ([], "Not settled"),
    ],
)
def test_the_verdict_follows_the_cases(cases, verdict):
    assert Claim("", "", "", "", cases).verdict == verdict
    assert Claim("", "", "", "", cases, missing="the paper's settings").verdict == "Not settled"


def test_a_score_is_judged_by_its_whole_interval():
    ours = [Estimate(89, 88.1, 90), Estimate(91, 87, 95), Estimate(86, 85, 87.9), Estimate(99)]
    assert reproduced("", "", [90] * 4, ours).cases == [True, None, False, None]


def test_a_lead_of_bfs_must_be_certain_and_large():
    leads = [
        Estimate(5, 1, 9),
        Estimate(0.1, 0.05, 0.15),
        Estimate(5, -3, 13),
        Estimate(-4, -5, -3),
    ]
    assert [bfs.ahead(lead) for lead in leads] == [True, None, None, False]
    assert [bfs.not_inferior(lead) for lead in leads] == [True, True, None, False]


@needs_results
def test_a_lead_has_the_corrected_interval_of_the_studys_own_report():
    cell = pd.read_csv(RESULTS / "table4.csv").query("method == 'sabce'").iloc[0]
    lead = sabce.Scores(RESULTS, "table4").lead(
        (cell.data, cell.top, "sabce"), (cell.data, cell.top, "anova")
    )
    expected = 100 * cell[["gap", "gap_low", "gap_high"]].to_numpy(float)
    assert (lead.value, lead.low, lead.high) == pytest.approx(expected, abs=0.01)


@needs_results
@pytest.mark.parametrize("name", ["sabce", "bfs"])
def test_every_open_claim_says_what_is_missing(name):
    rows = (RESULTS / f"{name}-claims.md").read_text().splitlines()
    unsettled = [row for row in rows if "| **Not settled.**" in row]
    assert unsettled
    assert all("Missing: " in row for row in unsettled)


@needs_results
@pytest.mark.parametrize(("name", "paper"), [("sabce", sabce), ("bfs", bfs)])
def test_a_page_is_what_the_csv_files_give(name, paper):
    written = (RESULTS / f"{name}-claims.md").read_text()
    assert written == paper.page(RESULTS), "run python -m benchmarks claims"


@needs_results
def test_the_first_claims_hold_the_measured_accuracies():
    genes = pd.read_csv(RESULTS / "table4.csv").query("method == 'sabce' and top == 10").accuracy
    page = (RESULTS / "sabce-claims.md").read_text()
    assert all(f"{100 * value:.1f} (" in page for value in genes)
    fronts = pd.read_csv(RESULTS / "bfs.csv").query("method == 'bfs'").groupby("data").best_accuracy
    rows = (RESULTS / "bfs-claims.md").read_text().splitlines()
    for data, value in fronts.first().items():
        (row,) = (row for row in rows if row.startswith("| BFS's accuracy") and data in row[:40])
        assert f"{100 * value:.1f} (" in row


@needs_results
def test_every_method_of_the_bfs_study_has_ten_runs_of_twenty_networks_or_more():
    cells = pd.read_csv(RESULTS / "bfs.csv").dropna(subset="networks")
    assert cells.groupby(["data", "method"]).ngroups == 4 * 5
    assert set(cells.repeats) == {10}
    assert cells.networks.min() == cells.networks.max() >= 20
