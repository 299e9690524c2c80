import math
from itertools import combinations

import numpy as np
import pytest

from fsbench.analysis.stability import mean_jaccard, nogueira, paired_jaccard

PANELS = np.array([[0, 1], [0, 1], [0, 2], [1, 3]])


def test_stability_matches_the_check_values():
    estimate = nogueira(PANELS, 5)
    assert mean_jaccard(PANELS) == pytest.approx(0.388889, abs=1e-5)
    assert (estimate.value, estimate.low, estimate.high) == pytest.approx(
        (0.166667, -0.241659, 0.574992), abs=1e-5
    )


def test_nogueira_is_kunchevas_index_for_panels_of_one_size():
    rng, d, k = np.random.default_rng(0), 500, 10
    panels = [rng.choice(25, k, replace=False) for _ in range(8)]
    shared = np.array([len(set(a) & set(b)) for a, b in combinations(panels, 2)])
    assert nogueira(panels, d).value == pytest.approx(np.mean((shared * d - k * k) / (k * (d - k))))
    assert mean_jaccard(panels) == pytest.approx(np.mean(shared / (2 * k - shared)))


def test_stability_is_undefined_for_one_panel_or_for_all_features():
    assert math.isnan(mean_jaccard(PANELS[:1]))
    assert math.isnan(nogueira(PANELS[:1], 5).value)
    assert math.isnan(nogueira(PANELS[:2], 2).value)


def test_two_methods_overlap_split_by_split():
    assert paired_jaccard(PANELS, PANELS[[1, 2]]) == pytest.approx((1 + 1 / 3) / 2)
