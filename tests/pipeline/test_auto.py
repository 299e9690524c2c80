"""What `--prepare auto` makes of each kind of assay, and of the columns beside it."""

import json

import numpy as np
import pytest
from scipy.sparse import csr_array

from fsbench import load
from fsbench.core.errors import InputError
from fsbench.data.dataset import Dataset
from fsbench.outcomes.target import Target
from fsbench.pipeline.preprocessing import Preprocessing
from fsbench.pipeline.rows import Rows
from fsbench.pipeline.steps.registry import restored_step

RNG = np.random.default_rng(0)
N, D = 60, 80
COUNTS = RNG.poisson(RNG.lognormal(RNG.normal(0, 2, D), 1, (N, D))).astype(float)
FRACTIONS = COUNTS / COUNTS.sum(axis=1, keepdims=True)
LOGGED = RNG.normal(RNG.normal(25, 2, D), 1, (N, D))
WITH_GAPS = np.where(LOGGED < 23, np.nan, LOGGED)[:, LOGGED.mean(axis=0) > 22]
AGE, BMI = RNG.integers(30, 80, N).astype(float), RNG.normal(26, 4, N).round(1)
SEX = RNG.integers(0, 2, N).astype(float)
AGE_WITH_GAP = np.where(np.arange(N) == 3, np.nan, AGE)
BESIDE = {
    "bmi beside counts": (COUNTS, [BMI]),
    "a signed score beside counts": (COUNTS, [(BMI - 26).round()]),
    "mothur's label and numOtus": (COUNTS, [np.full(N, 0.03), np.full(N, D)]),
    "beside fractions": (FRACTIONS, [AGE, BMI, SEX]),
    "beside per cents": (100 * FRACTIONS, [AGE, BMI, SEX]),
    "age beside log-ratios": (RNG.normal(0, 0.3, (N, D)), [AGE]),
    "age beside rare alleles": (RNG.binomial(2, 0.05, (N, D)).astype(float), [AGE]),
    "age beside intensities": (RNG.lognormal(5, 2, (N, D)), [AGE]),
    "age beside undetected values": (WITH_GAPS, [AGE_WITH_GAP]),
    "sex beside zeros for undetected": (np.nan_to_num(WITH_GAPS), [SEX]),
}


def fitted(X, *steps, target=None):
    return Preprocessing(steps or ("auto",)).fit(Rows(X, target or Target.unknown()))


def named(X):
    return fitted(X).blocks[0].named


def key(X, *steps):
    data = Dataset("made", X, Target.unknown(), [f"g{at}" for at in range(X.shape[1])])
    return Preprocessing.of(steps, data).stated()


@pytest.mark.parametrize("proportions", [FRACTIONS, 100 * FRACTIONS, 7 * COUNTS])
def test_counts_fractions_and_per_cents_are_prepared_alike(proportions):
    assert named(proportions) == named(COUNTS) == ("prevalence=0.1", "clr")
    np.testing.assert_allclose(fitted(proportions).apply(proportions), fitted(COUNTS).apply(COUNTS))


@pytest.mark.parametrize("case", BESIDE)
def test_odd_columns_change_nothing_in_the_assay_and_are_left_alone(case):
    assay, odd = BESIDE[case]
    X = np.column_stack([*odd, assay])
    expected = np.column_stack([*odd, fitted(assay).apply(assay)])
    steps = fitted(X)
    np.testing.assert_allclose(steps.apply(X), expected, atol=1e-12)
    panel = np.array([0, 7, 20])
    np.testing.assert_allclose(steps.apply(X, panel), expected[:, panel], atol=1e-12)
    for step in steps.blocks[0].steps:
        assert restored_step(json.loads(json.dumps(step.state()))) == step


def test_a_sparse_table_keeps_its_odd_column():
    X = csr_array(np.column_stack([BMI, COUNTS]))
    expected = np.column_stack([BMI, fitted(COUNTS, "prevalence=0.1", "cpm").apply(COUNTS)])
    np.testing.assert_allclose(fitted(X).apply(X).toarray(), expected)


def test_gaps_that_follow_the_level_get_a_low_value_of_the_training_rows():
    train, new = WITH_GAPS[:50], WITH_GAPS[50:]
    lows = np.nanquantile(train, 0.05, axis=0, method="lower")
    expected = np.where(np.isnan(new), lows, new)
    np.testing.assert_array_equal(fitted(train).apply(new), expected)
    np.testing.assert_array_equal(fitted(np.nan_to_num(train)).apply(np.nan_to_num(new)), expected)
    assert named(2 ** (1.5 * WITH_GAPS - 20)) == ("undetected", "log")


def test_other_gaps_and_zeros_are_not_taken_for_undetected_values():
    at_random = np.where(RNG.random((N, D)) < 0.2, np.nan, LOGGED)
    single_cells = np.where(RNG.random((N, D)) < 0.9, 0, LOGGED)
    for X in (at_random, single_cells, np.log2(1 + COUNTS * RNG.uniform(0.5, 2, (N, 1)))):
        assert named(X) == ()


def test_a_gene_needs_ten_reads_of_the_median_library_in_the_smallest_class():
    depths = np.array([1, 1, 1, 1, 1, 1, 4, 4])[:, None]
    X = np.zeros((8, 4))
    X[:3, 0] = 10  # in as many rows as the smallest class has
    X[:2, 1] = 500  # in too few
    X[:, 2] = 9  # 36 reads in the deep libraries, which is no more of them
    X[:, 3] = 1000 - X.sum(axis=1)
    classes = Target.of_kind("classes", np.array([0, 0, 0, 1, 1, 1, 1, 1]), ["a", "b"], "y")
    assert fitted(X * depths, "expression", target=classes).blocks[0].steps[0].dropped == (1, 2)
    assert fitted(X * depths, "expression").blocks[0].steps[0].dropped == (0, 1, 2)
    with pytest.raises(InputError, match="raw counts"):
        fitted(FRACTIONS, "expression")


def test_a_transcriptome_is_filtered_by_expression():
    reads = RNG.poisson(RNG.lognormal(2, 2.5, 5000), (12, 5000)).astype(float)
    assert named(reads) == ("expression", "clr")
    is_kept = fitted(reads).apply(reads).any(axis=0)
    assert np.median(reads[:, is_kept], axis=0).min() >= 8
    assert is_kept[reads.min(axis=0) > 12].all()


def test_a_key_changes_only_where_the_results_did():
    intensities = BESIDE["age beside intensities"][0]
    for X, step in [(LOGGED, "auto"), (intensities, "auto"), (csr_array(COUNTS), "auto")]:
        assert key(X, step) == [[step], []]
    assert key(COUNTS, "prevalence=0.1", "cpm") == [["prevalence=0.1", "cpm"], []]
    assert key(COUNTS, "clr") == [["clr"], [], 2]
    beside = (np.column_stack([*odd, assay]) for assay, odd in BESIDE.values())
    for X in (COUNTS, FRACTIONS, WITH_GAPS, *beside):
        assert key(X, "auto") == [["auto"], [], 2]


def test_age_does_not_get_the_genes_of_nki70_logged_again(shared):
    data = load(shared / "data/cran/penalized/nki70.RData", time="time", event="event")
    assert "Age" in data.feature_names
    assert named(data.values) == ()
