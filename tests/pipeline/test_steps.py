import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import gmean

from fsbench.core.errors import InputError
from fsbench.outcomes.target import Target
from fsbench.pipeline.preprocessing import Preprocessing
from fsbench.pipeline.rows import Rows
from fsbench.pipeline.steps.registry import parse_steps, restored_step

RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(RNG.lognormal(0, 2, 80) * RNG.uniform(0.5, 2, (40, 1))).astype(float)
TRAIN = COUNTS[:30]


def prepared(*steps, X=COUNTS):
    return Preprocessing(steps).fit(Rows(X[:30], Target.unknown())).apply(X)


def log_ratios(is_kept):
    proportions = COUNTS[:, is_kept] / COUNTS[:, is_kept].sum(axis=1, keepdims=True)
    floored = proportions + np.percentile(proportions[:30][proportions[:30] > 0], 5)
    expected = np.zeros_like(COUNTS)
    expected[:, is_kept] = np.log(floored / gmean(floored, axis=1, keepdims=True))
    return expected


def test_rare_features_are_dropped_before_the_centring():
    expected = log_ratios((TRAIN > 0).sum(axis=0) >= 15)
    np.testing.assert_allclose(prepared("prevalence=0.5", "clr"), expected)


@pytest.mark.parametrize("total", [1, 100, RNG.uniform(1e3, 1e6, (40, 1))])
def test_log_ratios_are_the_same_in_any_unit_and_at_any_depth(total):
    scaled = total * COUNTS / COUNTS.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(prepared("clr", X=scaled), prepared("clr"))


def test_log_ratios_of_format_1_keep_their_arithmetic():
    step, logs = restored_step({"name": "clr"}), np.log(COUNTS + 0.5)
    np.testing.assert_allclose(step.apply(COUNTS), logs - logs.mean(axis=1, keepdims=True))
    assert step.state() == {"name": "clr"}


def test_each_step_is_its_definition():

    expected = {
        "log": np.arcsinh(COUNTS / (np.median(TRAIN[TRAIN > 0]) / 3)),
        "cpm": np.log2(1 + 1e6 * COUNTS / COUNTS.sum(axis=1, keepdims=True)),
        "clr": log_ratios(TRAIN.any(axis=0)),
        "prevalence=0.5": COUNTS * ((TRAIN > 0).sum(axis=0) >= 15),
    }
    for step, values in expected.items():
        np.testing.assert_allclose(prepared(step), values, err_msg=step)


@pytest.mark.parametrize("step", ["log", "cpm", "prevalence=0.5"])
def test_a_sparse_table_keeps_its_zeros(step):
    np.testing.assert_allclose(prepared(step, X=csr_array(COUNTS)).toarray(), prepared(step))


def test_auto_keeps_a_sparse_table_sparse():
    found = prepared("auto", X=csr_array(COUNTS)).toarray()
    np.testing.assert_allclose(found, prepared("prevalence=0.1", "cpm"))


def test_auto_goes_by_what_each_block_is():
    blocks = [COUNTS, RNG.lognormal(5, 2, (40, 80)), RNG.normal(8, 1, (40, 80)), COUNTS.clip(0, 2)]
    recipes = (
        Preprocessing(("auto",), (80,) * 4).fit(Rows(np.hstack(blocks), Target.unknown())).blocks
    )
    assert [recipe.named for recipe in recipes] == [("prevalence=0.1", "clr"), ("log",), (), ()]


@pytest.mark.parametrize("text", ["logs", "prevalence", "prevalence=2", "log=2", "auto,log"])
def test_a_step_that_cannot_work_is_refused(text):
    with pytest.raises(InputError):
        parse_steps([text])


def test_logged_ratios_beside_logged_intensities_are_not_logged_again():
    from fsbench.data.checks.value_kinds import value_kind

    rng = np.random.default_rng(0)
    kind = value_kind(np.vstack([rng.normal(6, 2, (20, 200)), rng.normal(0, 0.3, (80, 200))]))
    assert (kind.steps, kind.revision) == ((), 2)
