"""All that `discover` found: the final panel, its model, and what is known of each feature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fsbench import __version__
from fsbench.analysis.consensus import frequencies
from fsbench.analysis.correction import UNDEFINED, Interval, finite_or_none
from fsbench.analysis.curves import mean_by_row
from fsbench.analysis.decisions import MEASURES, counted_rates
from fsbench.analysis.effects import Marginals
from fsbench.core.errors import InputError
from fsbench.core.matrices import dense
from fsbench.data.checks.finding import Finding
from fsbench.data.dataset import Dataset
from fsbench.data.features.annotations import DESCRIPTION
from fsbench.discovery.choice import Procedure
from fsbench.discovery.final_model import final_pipeline
from fsbench.discovery.threshold import OperatingPoint, wanted_of
from fsbench.discovery.validation import Validation
from fsbench.model.file import Caution, ModelFile
from fsbench.model.privacy import singles_out
from fsbench.model.saved import SavedModel
from fsbench.model.saving import file_of
from fsbench.pipeline.predictors.linear import LinearModel
from fsbench.protocols.cohorts import scored_cohorts
from fsbench.report.document import shorten
from fsbench.study.plan.panel_rules import DEFAULT_FDR


@dataclass(frozen=True)
class CohortResult:
    """What `discover` found in one cohort."""

    name: str
    samples: int
    score: Interval  # by a model that never saw it; NaN for a cohort that only trained
    correlations: np.ndarray  # of each feature of the panel with the outcome

    @property
    def is_scored(self) -> bool:
        return bool(np.isfinite(self.score.value))


@dataclass(frozen=True)
class DiscoveryResult:
    """The final panel and its model, with all that the report says of them."""

    procedure: Procedure
    model: SavedModel
    panel: Sequence[Mapping[str, Any]]  # a row for each feature, best first
    values: np.ndarray  # (samples, panel), preprocessed
    steps: Sequence[Sequence[str]]  # for each block, as --prepare would spell them
    findings: Sequence[Finding] = ()  # of the checks on the table
    validation: Validation | None = None
    warnings: Sequence[str] = ()  # all that the terminal showed
    cohorts: Sequence[CohortResult] = ()

    @cached_property
    def operating_point(self) -> OperatingPoint | None:
        """Return what the threshold gives, if one was set for a sensitivity or a specificity."""
        wanted = wanted_of(self.procedure.candidates.options)
        return OperatingPoint(self.procedure, wanted) if wanted else None

    @cached_property
    def rates(self) -> dict[str, Interval]:
        """Return the sensitivity and the specificity to expect, of a model with two classes."""
        if self.operating_point:
            return self.operating_point.estimates
        if (positive := self.model.target.positive) is None:
            return {}
        rows, scores = map(np.concatenate, (self.procedure.folds.rows, self.procedure.predictions))
        is_called = self.model.pipeline.decisions(scores) == positive
        found = counted_rates(self.data.y[rows] == positive, is_called, self.data.units)
        return dict(zip(MEASURES, found, strict=False))

    @property
    def is_given(self) -> bool:
        """Tell whether --features fixed the panel, so that nothing was selected."""
        return bool(self.procedure.candidates.options.features)

    @cached_property
    def _descriptions(self) -> dict[str, str]:
        texts = self.data.descriptions.get(DESCRIPTION, ())
        return dict(zip(self.data.feature_names, texts, strict=False))

    def description(self, feature: str) -> str:
        """Return what --annotate says of a feature, if anything."""
        return self._descriptions.get(feature, "")

    def label(self, feature: str, most: int) -> str:
        """Return a feature's name and any description, each cut to `most` characters."""
        if description := self.description(feature):
            return f"{shorten(feature, most)} ({shorten(description, most)})"
        return shorten(feature, most)

    @property
    def data(self) -> Dataset:
        return self.procedure.data

    def summary(self) -> dict[str, Any]:
        """Return the result as `--format json` prints them."""
        summary = _summary(self.procedure) | {"features": [row["feature"] for row in self.panel]}
        summary["needs"] = self.model.file.needs
        summary["positive"] = self.model.file.outcome.positive
        summary["warnings"] = list(self.warnings)
        summary["findings"] = [each.as_json() for each in self.findings]
        if across := self.procedure.across_cohorts:
            summary["cohorts"] = [
                {"name": each.name, "samples": each.samples} | each.score.as_json()
                for each in self.cohorts
            ]
            span = across.next_cohort
            summary["range_low"] = finite_or_none(span.low) if span else None
            summary["range_high"] = finite_or_none(span.high) if span else None
        pipeline = self.model.pipeline
        if pipeline.threshold is not None:
            summary["threshold"] = pipeline.threshold
        if point := self.operating_point:
            summary |= {measure: each.as_json() for measure, each in point.estimates.items()}
        if pipeline.baseline:
            summary["horizon"] = pipeline.baseline.horizon
        if self.validation:
            summary["test"] = self.validation.summary(self.procedure.metric)
        return summary

    def out_of_fold(self) -> np.ndarray:
        """Return each sample's mean prediction over the rounds."""
        procedure = self.procedure
        return mean_by_row(procedure.folds.rows, procedure.predictions, self.data.shape[0])

    def prediction_rows(self) -> list[dict[str, Any]]:
        """Return a row for each sample. One that was never held out has no prediction."""
        data, scores = self.data, self.out_of_fold()
        rows = self.model.prediction_rows(data.sample_ids, scores, data.target)
        for at in np.flatnonzero(np.isnan(scores).any(axis=1)):
            rows[at]["prediction"] = None
        if data.cohorts is not None:
            for row, code in zip(rows, data.cohorts, strict=True):
                row["cohort"] = data.cohort_names[code]
        return rows


def _summary(procedure: Procedure) -> dict[str, Any]:
    return {
        "outcome": procedure.data.outcome.name,
        "metric": procedure.metric.name,
        "estimate": finite_or_none(procedure.score.value),
        "ci_low": finite_or_none(procedure.score.low),
        "ci_high": finite_or_none(procedure.score.high),
        "has_signal": procedure.has_signal,
        "method": procedure.chosen.run.method,
        "guessing": finite_or_none(procedure.chance),
        "covariates_alone": finite_or_none(procedure.covariates_alone),
    }


def result_of(procedure: Procedure, findings: Sequence[Finding]) -> DiscoveryResult:
    """Fit the chosen candidate on all rows, and describe its panel."""
    data, experiment = procedure.data, procedure.candidates.experiment
    steps = experiment.fitted_steps
    marginals = Marginals(data, steps.apply(data.values))
    panel = procedure.final_panel
    is_telling = singles_out(data.values[:, panel]) & ~np.isin(panel, procedure.candidates.required)
    panel = panel[~marginals.scaler.is_constant[panel] & ~is_telling]
    if not len(panel):
        raise InputError(
            f"No chosen feature of {data.name} varies in more than two samples; check the file."
        )
    proxies = {
        column: [data.feature_names[other] for other, _ in others]
        for column, others in zip(panel.tolist(), marginals.proxies(panel), strict=True)
    }
    made = {
        "fsbench": __version__,
        "samples": data.shape[0],
        "features": data.shape[1],
        "seed": experiment.protocol.seed,
        "prepare": list(experiment.steps),
        **_summary(procedure),
        "beats_chance": procedure.beats_chance,
        "parameters": dict(procedure.chosen.run.params),
    }
    pipeline = final_pipeline(procedure, panel)
    assert isinstance(pipeline.model, LinearModel)
    made["penalty"] = pipeline.model.penalty
    cautions = [Caution(kind=f.kind.name, count=f.count) for f in findings if f.is_caution]
    file = file_of(pipeline, data, proxies, made).model_copy(update={"cautions": cautions})
    model = SavedModel(file)
    cohorts = _cohort_results(procedure, marginals, panel)
    return DiscoveryResult(
        procedure,
        model,
        _panel_rows(procedure, model.file, marginals, cohorts),
        dense(marginals.values[:, panel]).astype(float),
        [block.named for block in steps.blocks],
        findings,
        cohorts=cohorts,
    )


def _cohort_results(
    procedure: Procedure, marginals: Marginals, panel: np.ndarray
) -> list[CohortResult]:
    """Return a result for each cohort, and none without cohorts."""
    data, across = procedure.data, procedure.across_cohorts
    if not across:
        return []
    scores = dict(zip(scored_cohorts(data), across.in_each_cohort(), strict=True))
    effects = {column: marginals.effect(column) for column in panel.tolist()}
    results = []
    for code, name in enumerate(data.cohort_names):
        rows = np.flatnonzero(data.cohorts == code)
        correlations = np.array([marginals.correlation_in(rows, *pair) for pair in effects.items()])
        results.append(CohortResult(name, len(rows), scores.get(code, UNDEFINED), correlations))
    return results


def _panel_rows(
    procedure: Procedure, model: ModelFile, marginals: Marginals, cohorts: Sequence[CohortResult]
) -> list[dict[str, Any]]:
    data, quorum = procedure.data, procedure.candidates.quorum
    frequency = frequencies(procedure.chosen.run.panels(procedure.chosen.rule), data.shape[1])
    rows = []
    for rank, feature in enumerate(model.features, 1):
        column = feature.column
        effect = marginals.effect(column)
        q_value = float(quorum.details["q_value"][column]) if quorum else np.nan
        row = {
            "rank": rank,
            "index": column,
            "feature": feature.name,
            "block": model.blocks[feature.block].name,
            "direction": data.outcome.direction(data.target, effect),
            "effect": effect.size,
            "p_value": float(marginals.p_values[column]),
            "q_marginal": float(marginals.q_values[column]),
            "q_value": q_value,
            "passes_fdr": q_value <= DEFAULT_FDR,
            "frequency": float(frequency[column]),
            "stand_ins": "; ".join(feature.stand_ins),
            "gaps": float(np.isnan(dense(data.values[:, [column]])).mean()),
        }
        row |= {k: v[column] for k, v in data.descriptions.items() if k not in row}
        rows.append(
            row | {f"r_{each.name}": float(each.correlations[rank - 1]) for each in cohorts}
        )
    return rows
