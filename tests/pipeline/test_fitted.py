"""A fold's model and the model that is handed on are one thing."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fsbench
from fsbench.data.in_memory import read_objects
from fsbench.data.options import ReadOptions
from fsbench.model.file import model_text, read_model
from fsbench.model.saved import SavedModel
from fsbench.model.saving import file_of
from fsbench.pipeline.fitted import fit_pipeline
from fsbench.pipeline.predictors.linear import Linear
from fsbench.pipeline.preprocessing import Preprocessing
from fsbench.pipeline.rows import Rows
from fsbench.pipeline.steps.registry import parse_steps
from fsbench.store.files import Store
from fsbench.study.history import read_records
from tests.helpers import KINDS, cohort_of


@pytest.mark.parametrize("steps", ["none", "log", "prevalence=0.9,clr", "cpm,log"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_folds_predictions_are_those_of_its_pipeline_once_saved_and_read(kind, steps, home):
    X, y = cohort_of(kind, n=60, d=30)
    counts = np.random.default_rng(0).poisson(np.exp(X + np.linspace(3, 0, 30)))
    table = pd.DataFrame(counts).add_prefix("g").assign(age=np.arange(60) % 7)
    outcome = None if kind == "survival" else kind
    data = read_objects(table, y, None, ReadOptions(keep="age", outcome=outcome))
    settings = {"top": 4, "classifiers": "linear", "repeats": 2, "baselines": False}
    fsbench.compare(data, methods="anova", prepare=steps, protocol="folds", **settings)

    records = read_records(Store(home / "runs"), "evaluations")
    assert len(records) == 2
    for fold in (record.result for record in records):
        train = data.on_rows(np.setdiff1d(np.arange(60), fold.rows))
        fitted_steps = Preprocessing(parse_steps([steps])).fit(Rows.of(train))
        pipeline = fit_pipeline(train, fitted_steps, fold.columns, Linear())
        file = file_of(pipeline, train, dict.fromkeys(fold.columns.tolist(), ()), {})
        (home / "fold.json").write_text(model_text(file))
        held, saved = data.on_rows(fold.rows), SavedModel(read_model(home / "fold.json"))
        np.testing.assert_allclose(
            pipeline.scores(held.values, held.covariates), fold.scores, 0, 1e-5
        )
        with warnings.catch_warnings(action="ignore"):  # a few rows may seem shifted
            scores = saved.scores(held)
        # A file's limits are rounded, so that they are no sample's value. Nothing else differs.
        rounded = replace(pipeline.model, limits=saved.pipeline.model.limits)
        expected = replace(pipeline, model=rounded).scores(held.values, held.covariates)
        np.testing.assert_allclose(scores, expected[0], atol=1e-5)
        assert np.ptp(scores) > 0.1
