"""Copies of a feature must not split its vote."""

import numpy as np

from fsbench.analysis.consensus import consensus
from fsbench.store.records import Selection

X = np.random.default_rng(0).normal(size=(50, 7))
X[:, 1], X[:, 2] = -10 * X[:, 0], np.exp(3 * X[:, 0])


def repeats(*panels):
    orders = [
        np.array([*panel, *(j for j in range(6, -1, -1) if j not in panel)]) for panel in panels
    ]
    return [Selection(order, np.arange(7), 7.0 - np.argsort(order), params={}) for order in orders]


def test_a_feature_that_wins_every_repeat_in_some_unit_leads_the_consensus():
    split = repeats([0, 3], [1, 3], [2, 3], [1, 4], [0, 4], [2, 4])
    pooled = consensus(split, 2, 0, X)
    assert set(consensus(split, 2, 0, None).panel) == {3, 4}
    leader = pooled.panel[0]
    assert leader in (0, 1, 2)
    assert pooled.frequency[leader] == 1
    assert {each.scores[leader] for each in pooled.repeats} == {7}


def test_a_method_that_keeps_two_copies_still_does():
    pooled = consensus(repeats([0, 1, 3], [1, 2, 3], [1, 0, 4]), 3, 0, X).repeats
    assert [list(each.order[:3]) for each in pooled] == [[1, 0, 3], [1, 0, 3], [1, 0, 4]]


def test_a_shared_outlier_makes_no_copies():
    wild, split = np.vstack([X, np.full(7, 1e8)]), repeats([3], [4], [5])
    assert [each.order[0] for each in consensus(split, 1, 0, wild).repeats] == [3, 4, 5]
