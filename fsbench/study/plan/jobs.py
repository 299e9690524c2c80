"""The jobs of a run: each computes one record."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fsbench.core.seeds import derive_seed, digest
from fsbench.engine.trees import in_usual_units
from fsbench.outcomes.revisions import revision_on
from fsbench.pipeline.predictors.base import Predictor
from fsbench.pipeline.predictors.within_sites import takes_sites
from fsbench.pipeline.preprocessing import Preprocessing
from fsbench.protocols.splitting import Split, sample_rows
from fsbench.store.keys import EvaluationInputs, SelectionInputs
from fsbench.store.older_records import keyed
from fsbench.store.records import Context
from fsbench.study.plan.constraints import Constraints
from fsbench.study.plan.panel_rules import PanelRule
from fsbench.study.plan.run_spec import Experiment, PredictorSpec, RunSpec, Tuning
from fsbench.study.spec.descriptions import Method
from fsbench.study.spec.parameters import canonical, differing

SHALLOWEST_PREFIX = 64


@dataclass(frozen=True)
class SelectionJob:
    inputs: SelectionInputs
    context: Context
    split: Split
    preprocessing: Preprocessing
    method: Method
    params: Mapping[str, Any]  # those that differ from the method's own defaults
    tuning: Tuning | None
    constraints: Constraints


@dataclass(frozen=True)
class EvaluationJob:
    inputs: EvaluationInputs
    context: Context
    split: Split
    preprocessing: Preprocessing
    columns: np.ndarray
    predictor: Predictor


Job = SelectionJob | EvaluationJob


def fitted_size(spec: RunSpec, rule: PanelRule) -> int | None:
    """Return the K that a method is fitted for; None where one fit serves every K."""
    ranking = spec.selector.method.ranking
    if ranking == "prefix":
        largest = max(each.size for each in spec.rules)
        depth = max(SHALLOWEST_PREFIX, 1 << (largest - 1).bit_length())
        return min(depth, spec.experiment.data.shape[1])
    if ranking == "per_k":
        return max(rule.size - len(spec.selector.constraints.included), 1)
    return None


def selection_job(spec: RunSpec, repeat: int, k: int | None) -> SelectionJob:
    experiment, selector, method = spec.experiment, spec.selector, spec.selector.method
    split, seed = experiment.split(repeat), experiment.protocol.seed
    rows_seed = derive_seed(seed, repeat, "max_rows")
    train = sample_rows(experiment.data.target, split.train, selector.max_rows, rows_seed)
    split = replace(split, train=train)
    data, tuning = experiment.data, selector.tuning
    sees_covariates = data.covariates is not None and (tuning or method.uses_covariates)
    inputs = SelectionInputs(
        data=experiment.data.digest,
        split=split.digest,
        method=method.name,
        revision=revision_on(data.outcome, method.name, method.revision),
        seed=derive_seed(seed, repeat, method.name, "select"),
        params=keyed(method.name, canonical(selector.params), canonical(method.defaults)),
        k=k,
        tuning=tuning.stated() if tuning else None,
        covariates=digest(data.covariates) if sees_covariates else None,
        blocks=list(data.blocks.values()) or None,
        centred=selector.params.get("scale") == "none" and data.has_far_columns,
        constraints=selector.constraints.digest,
        sites=experiment.sites_digest,
        prepare=experiment.preprocessing.stated(),
    )
    context = replace(
        experiment.context,
        repeat=repeat,
        variant=selector.variant,
        shortcuts=selector.shortcuts,
        ranking=method.ranking,
        citation=method.citation,
        title=selector.title,
    )
    params = differing(selector.params, method.defaults)
    return SelectionJob(
        inputs,
        context,
        split,
        experiment.preprocessing,
        method,
        params,
        tuning,
        selector.constraints,
    )


def evaluation_job(
    experiment: Experiment, repeat: int, panel: np.ndarray, spec: PredictorSpec
) -> EvaluationJob:
    data, split, columns = experiment.data, experiment.split(repeat), scored_columns(panel)
    predictor = spec.predictor.settled(len(split.train), len(panel) == data.shape[1])
    inputs = EvaluationInputs(
        data=data.digest,
        split=split.digest,
        columns=digest(columns),
        covariates=digest(data.covariates),
        classifier=spec.name,
        revision=revision_on(data.outcome, spec.name, predictor.revision),
        seed=derive_seed(experiment.protocol.seed, repeat, spec.name, "evaluate"),
        params=keyed(f"predictor/{spec.name}", predictor.params(), predictor.defaults()),
        tuned=spec.is_tuned,
        tuned_by=spec.tuned_by,
        within_panel=spec.within_panel,
        rescaled=spec.name == "et" and in_usual_units(data.target).target is not data.target,
        sites=experiment.sites_digest if takes_sites(predictor) else None,
        prepare=experiment.preprocessing.stated(),
    )
    context = replace(experiment.context, repeat=repeat, top=len(panel), setting=spec.setting)
    return EvaluationJob(inputs, context, split, experiment.preprocessing, columns, predictor)


def keys_of(spec: RunSpec) -> list[str]:
    """Return the keys of a run's fits, and those that an empty panel's evaluations would have."""
    repeats, nothing = range(spec.repeats), np.zeros(0, np.int64)
    sizes = dict.fromkeys(fitted_size(spec, rule) for rule in spec.rules)
    jobs: list[Job] = [selection_job(spec, repeat, k) for k in sizes for repeat in repeats]
    jobs += [
        evaluation_job(spec.experiment, repeat, nothing, predictor)
        for predictor in spec.predictors
        for repeat in repeats
    ]
    return [job.inputs.key for job in jobs]


def scored_columns(panel: np.ndarray) -> np.ndarray:
    """Return the columns sorted, so that a panel's score does not depend on the order within it."""
    return np.sort(panel).astype(np.int64)
