"""What makes the arena evidence: it tells real differences from seeds, and its rules hold."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier

import fsbench
from fsbench.arena.shipped import read_shipped
from fsbench.arena.tasks import source_of
from fsbench.core.grouping import grouped
from fsbench.pipeline.predictors.registry import PREDICTORS
from fsbench.study.spec.descriptions import describe
from fsbench.study.spec.study_files import read_study
from tests.helpers import write_csv

TOP = 4


def forest(seed, spoilt=False):
    def scores(X, y):
        found = ExtraTreesClassifier(20, random_state=seed).fit(X, y).feature_importances_
        if spoilt:
            order = np.argsort(-found)
            swapped = np.random.default_rng(len(y)).choice(order[TOP:], TOP // 2, replace=False)
            found[order[: TOP // 2]], found[swapped] = 0, 1
        return found

    return scores


def test_two_seeds_are_not_told_apart_but_a_half_random_panel_is(tmp_path):
    for rows in range(200, 300, 10):  # as files, or their generator would make them one source
        table = fsbench.load(f"orange_skin:{rows}x12")
        write_csv(tmp_path / f"t{rows}.csv", table.X, table.y)
    sets = '[{path = "t*.csv", target = "group"}]'
    study = tmp_path / "seeds.toml"
    study.write_text(
        f'layout = "arena"\ndata = {sets}\nmethods = ["variance"]\ntop = [{TOP}]\nrepeats = 3\n'
        'classifiers = ["knn"]\nbaselines = false\nreference = "first"'
    )
    methods = {"first": forest(0), "second": forest(1), "spoilt": forest(0, spoilt=True)}
    table = fsbench.run(study, methods=methods).table.set_index("method")
    assert table.p_reference["second"] > 0.05
    assert table.p_reference["spoilt"] < 0.05
    assert table.rating_high["spoilt"] < table.rating["first"] < table.rating_high["second"]


def test_the_truth_track_scores_recovery_on_fresh_trials(tmp_path):
    study = tmp_path / "truth.toml"
    study.write_text(
        'layout = "arena"\nmethods = ["relieff", "anova"]\nbaselines = false\nrepeats = 3\n'
        '[kinds]\ntruth = ["xor:200x20", "linear:breast_cancer"]\ndecoys = ["decoys:wine"]\n'
        "[arena]\nmost_training_rows = 100"
    )
    result = fsbench.run(study, classifiers="linear")
    scores = result.repeats.groupby(["data", "method"]).score
    assert scores.mean()["xor:200x20", "relieff"] == 1
    assert scores.mean()["xor:200x20", "anova"] < 0.5
    assert scores.size()["linear:breast_cancer", "anova"] == 3
    decoys = scores.mean()["decoys:wine"]
    gap = result.table.set_index("method").gap["relieff"]
    assert gap == pytest.approx(decoys["relieff"] - decoys["anova"], abs=1e-5)  # no recovery in it
    page = result.write(tmp_path).read_text()
    assert "too few tasks" in page
    assert "Original (%)" in page
    assert "of which 100 train" in page
    assert "decoys:wine: decoys; 178 × 26" in page


def test_tasks_that_share_a_table_or_a_generator_are_one_source(arena):
    sources = grouped((each.path for each in arena.data), source_of).values()
    assert {"musk", "decoys:musk", "linear:musk", "nonlinear:musk"} in map(set, sources)
    assert ["ravel", "ravel_ph"] in sources
    assert source_of("ring:500x10") == source_of("ring:500x1000") != source_of("xor:500x10")
    assert len(sources) == 21 + 6 + 14 + 5


@pytest.fixture(scope="module")
def arena():
    return read_study("arena")


def test_every_task_and_selector_has_shipped_scores_of_todays_revisions(arena):
    shipped = read_shipped().values()
    assert {each.data for each in shipped} == {each.path for each in arena.data}
    assert {each.method for each in shipped} == {each.name for each in arena.methods}
    of_predictors = [PREDICTORS[name].revision for name in arena.classifiers]
    for each in shipped:
        revisions = [describe(each.method).revision, *of_predictors * (each.metric != "power")]
        assert each.revisions == "/".join(map(str, revisions)), "run python -m benchmarks arena"
