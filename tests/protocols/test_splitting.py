import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsbench.data.split_proportions import SplitProportions
from fsbench.protocols.splitting import folds, make_split, sample_rows
from tests.helpers import target_of

class_sizes = st.lists(st.integers(2, 40), min_size=2, max_size=6)
seeds = st.integers(0, 2**31 - 1)
proportions = st.sampled_from(
    [
        SplitProportions(0.5),
        SplitProportions(0.7),
        SplitProportions(0.2),
        SplitProportions(0.7, 0.1),
    ]
)


def labels(sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


@given(class_sizes, st.integers(0, 50), seeds)
def test_rows_within_the_limit_are_all_kept(sizes, spare, seed):
    rows = np.arange(sum(sizes))
    kept = sample_rows(target_of(labels(sizes)), rows, len(rows) + spare, seed)
    assert np.array_equal(kept, rows)


@given(class_sizes, proportions, seeds)
def test_a_split_is_a_stratified_partition_of_a_fixed_size(sizes, proportion, seed):
    y = labels(sizes)
    split = make_split(target_of(y), None, proportion, seed)
    assert sorted([*split.train, *split.validation, *split.test]) == list(range(len(y)))
    assert set(y[split.train]) == set(y[split.test]) == set(y)
    wanted = (1 - proportion.train - proportion.validation) * np.array(sizes)
    assert np.abs(np.bincount(y[split.test]) - wanted).max() < 1
    assert len(make_split(target_of(y), None, proportion, seed + 1).test) == len(split.test)


@given(class_sizes, proportions, seeds, st.booleans())
def test_no_group_is_on_two_sides_of_any_split(sizes, proportion, seed, mixed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(2 * sum(sizes)), rng.integers(1, 4, 2 * sum(sizes)))
    y = labels(2 * np.array(sizes))[groups]
    y = rng.permutation(y) if mixed else y
    split = make_split(target_of(y), groups, proportion, seed)
    sides = [set(groups[rows]) for rows in (split.train, split.validation, split.test)]
    assert sum(map(len, sides)) == len(set(groups))
    assert set(y[split.train]) == set(y)
    for kept, held in folds(target_of(y), groups, 5, seed):
        assert not set(groups[kept]) & set(groups[held])


@given(class_sizes, seeds)
def test_folds_hold_each_row_out_once(sizes, seed):
    y = labels(sizes)
    parts = folds(target_of(y), None, 5, seed)
    assert sorted(np.concatenate([held for _, held in parts])) == list(range(len(y)))
    assert all(set(y[kept]) == set(y) for kept, _ in parts)


def test_a_class_of_one_stays_in_training():
    assert 10 in make_split(target_of(labels([5, 5, 1])), None, SplitProportions(0.5), 0).train


@pytest.mark.parametrize(
    ("proportion", "text"),
    [(SplitProportions(0.5), "50:50"), (SplitProportions(0.7, 0.1), "70:10:20")],
)
def test_shares_read_as_the_papers_write_them(proportion, text):
    assert str(proportion) == text
