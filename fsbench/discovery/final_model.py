"""Fitting the model that `discover` hands on."""

from dataclasses import replace

import numpy as np

from fsbench.data.cohorts.batches import sites_of
from fsbench.discovery.choice import Procedure
from fsbench.discovery.threshold import threshold_for, wanted_of
from fsbench.model.privacy import with_averaged_lows
from fsbench.outcomes.baseline import Baseline, thirds
from fsbench.pipeline.fitted import Pipeline, fit_pipeline
from fsbench.pipeline.predictors.within_sites import within_sites


def fitted_on_all_rows(procedure: Procedure, panel: np.ndarray) -> Pipeline:
    """Return the cross-validated predictor, fitted on this panel and any covariates."""
    data = procedure.data
    steps = with_averaged_lows(procedure.final_steps(panel), data.values)
    return fit_pipeline(data, steps, panel, within_sites(procedure.predictor, sites_of(data)))


def final_pipeline(procedure: Procedure, panel: np.ndarray) -> Pipeline:
    """Return the panel's model, calibrated and with its threshold or baseline set out of fold."""
    data, options = procedure.data, procedure.candidates.options
    pipeline = fitted_on_all_rows(procedure, panel).calibrated(procedure.calibration)
    rows, scores = np.concatenate(procedure.folds.rows), np.concatenate(procedure.predictions)
    if data.target.positive is not None:
        prevalence = float(np.mean(data.y == data.target.positive))
        if procedure.predictor.balanced and procedure.calibration.proportions is None:
            prevalence = 0.5
        pipeline = replace(pipeline, prevalence=prevalence)
    if wanted := wanted_of(options):
        threshold = threshold_for(data, rows, scores, wanted)
        pipeline = replace(pipeline, threshold=threshold, wanted=wanted)
    if (horizon := data.outcome.horizon(data.target, options.horizon)) is not None:
        # On its own rows a model sorts the samples too well, which would inflate the baseline.
        baseline = Baseline.fit(
            data.y, scores[:, 0], min(horizon, data.y["time"][rows].max()), rows
        )
        cut_points = thirds(pipeline.scores(data.values, data.covariates)[0, :, 0])
        pipeline = replace(pipeline, baseline=replace(baseline, cut_points=cut_points))
    return pipeline
