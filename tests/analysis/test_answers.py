"""Simulations in which the truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from fsbench.analysis.answers import Answers
from fsbench.analysis.cells import Cell
from fsbench.data.split_proportions import SplitProportions
from fsbench.protocols.splitting import make_split
from fsbench.study.plan.panel_rules import Top
from tests.helpers import target_of
from tests.report.synthetic import dataset, evaluation, run

DATA = dataset(class_sizes=(25, 25))
SPLITS = [make_split(target_of(DATA.y), None, SplitProportions(0.5), seed) for seed in range(20)]


def equally_good_methods(rng, templates, shift):
    """Nearest-centroid classifiers, each on features of its own with the same signal."""
    y = DATA.y
    X = rng.normal(size=(len(templates), len(y), 5)) + shift * y[:, None]
    predictions = []
    for split in SPLITS:
        centres = [X[:, split.train[y[split.train] == c]].mean(axis=1) for c in (0, 1)]
        far0, far1 = (np.square(X[:, split.test] - c[:, None]).sum(axis=2) for c in centres)
        predictions.append((far1 < far0).astype(int))
    cells = []
    for at, template in enumerate(templates):
        scored = [
            replace(evaluation(np.mean(p[at] == y[s.test])), rows=s.test, predictions=p[at][None])
            for s, p in zip(SPLITS, predictions, strict=True)
        ]
        one = replace(template, splits=SPLITS, evaluations={(Top(5), "ann"): scored})
        cells.append(Cell(one, Top(5), ("ann",)))
    return Answers(cells, 5, "anova", 0.03)


def simulate(methods, trials, shift=0.6):
    rng, templates = np.random.default_rng(0), [run(DATA, m, {5: [0.5]}) for m in methods]
    return [equally_good_methods(rng, templates, shift) for _ in range(trials)]


def share_ahead(trials):
    return np.mean([any(lead.is_ahead for lead in each.leads.values()) for each in trials])


def test_two_equally_good_methods_seldom_differ_though_a_naive_test_says_they_do():
    trials = simulate(["sabce", "anova"], 600)
    assert share_ahead(trials) <= 0.05
    gaps = np.array([each.cells[0].scores() - each.cells[1].scores() for each in trials])
    naive_t = gaps.mean(axis=1) / gaps.std(axis=1, ddof=1) * np.sqrt(20)
    assert np.mean(np.abs(naive_t) > 2.093) > 0.4


def test_the_luckiest_of_fifteen_equal_methods_seldom_beats_anova():
    assert share_ahead(simulate(["anova", *(f"method{i}" for i in range(14))], 200)) <= 0.05


def test_noise_seldom_has_signal_or_beats_random_features():
    trials = simulate(["anova", "a", "b", "random"], 300, shift=0)
    assert np.mean([each.signal.is_yes for each in trials]) <= 0.05
    assert np.mean([each.over_random.is_yes for each in trials]) <= 0.05


def test_the_correction_takes_most_of_the_winners_luck_away():
    trials = simulate([f"method{i}" for i in range(12)], 12, shift=0)
    luck = np.mean([each.winner.mean() for each in trials]) - 0.5
    assert luck > 0.06
    assert np.mean([each.corrected for each in trials]) - 0.5 < 0.7 * luck


@pytest.mark.parametrize("truth", [0.6, 0.8, 0.95, 0.99])
def test_intervals_cover_even_where_every_split_is_perfect(truth):
    rng, covered = np.random.default_rng(0), []
    template = run(DATA, "anova", {5: [0.5]})
    for _ in range(200):
        is_right = rng.random(len(DATA.y)) < truth
        scored = {(Top(5), "ann"): [evaluation(is_right[s.test].mean()) for s in SPLITS]}
        cell = Cell(replace(template, splits=SPLITS, evaluations=scored), Top(5), ("ann",))
        low, high = cell.interval()
        covered.append(low <= truth <= high)
    assert np.mean(covered) >= 0.9
