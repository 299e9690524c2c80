"""A fitted pipeline's state as a model file, and the pipeline that such a file holds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fsbench.core.matrices import Matrix, dense
from fsbench.data.assembly.categories import bare_names, coded_columns
from fsbench.data.dataset import Dataset
from fsbench.data.options import ReadOptions
from fsbench.data.schema import Schema, namesakes_in
from fsbench.model.file import (
    Feature,
    Input,
    ModelFile,
    Reading,
    StoredBaseline,
    StoredBlock,
    StoredOutcome,
)
from fsbench.model.out_of_distribution.reference import block_reference, usual_means
from fsbench.model.privacy import coarse_limits, rounded_up
from fsbench.numerics.scaling import Scaler
from fsbench.outcomes.base import Calibration
from fsbench.outcomes.baseline import Baseline
from fsbench.outcomes.registry import OUTCOMES
from fsbench.outcomes.target import Target
from fsbench.pipeline.fitted import Pipeline
from fsbench.pipeline.predictors.linear import LinearModel
from fsbench.pipeline.preprocessing import BlockSteps, FittedSteps, columns_in


def file_of(
    pipeline: Pipeline,
    training: Dataset,
    proxies: Mapping[int, Sequence[str]],
    made: Mapping[str, Any],
) -> ModelFile:
    """Return the state of a linear pipeline that was fitted on `training`.

    `proxies` has the correlated proxies of each column of the panel, best first.
    """
    schema, model, target = pipeline.schema, pipeline.model, pipeline.target
    assert schema and isinstance(model, LinearModel) and model.limits is not None  # noqa: PT018
    # The file's weights are calibrated, so that its formula needs no further line.
    calibration, to_formula = (
        pipeline.calibration or Calibration(),
        target.outcome.to_formula(target),
    )
    weights = calibration.slope * model.weights @ to_formula
    intercept = (calibration.slope * model.intercept + calibration.offsets) @ to_formula
    scaler = pipeline.scaler
    prepared = dense(pipeline.steps.apply(training.values, pipeline.panel)).astype(float)
    values = prepared if training.covariates is None else np.hstack([prepared, training.covariates])
    lowest, highest = scaler.mean + scaler.deviation * coarse_limits(model.limits)
    lowest = np.where((values < 0).any(axis=0), lowest, lowest.clip(0))  # as for a radius
    names = [*(schema.names[column] for column in pipeline.panel), *schema.covariates]
    inputs = [
        Input(name=name, mean=mean, scale=scale, lowest=low, highest=high, weights=row.tolist())
        for name, mean, scale, low, high, row in zip(
            names, scaler.mean, scaler.deviation, lowest, highest, weights, strict=True
        )
    ]
    input_of = dict(zip(pipeline.panel.tolist(), inputs, strict=False))
    spans = pipeline.steps.spans()
    usual_of = dict(zip(input_of, usual_means(prepared, scaler, weights).T.tolist(), strict=True))
    features = [
        Feature(
            **vars(input_of[column]),
            column=column,
            block=next(at for at, span in enumerate(spans) if column in span),
            namesake=schema.namesakes.get(column, (0, 1)),
            stand_ins=list(others),
            usual=usual_of[column],
        )
        for column, others in proxies.items()
    ]
    blocks = [
        _stored_block(name, steps, span, pipeline, training.values)
        for (name, span), steps in zip(schema.spans().items(), pipeline.steps.blocks, strict=True)
    ]
    bare = bare_names(schema.names, schema.blocks)
    coded = coded_columns((bare[column] for column in pipeline.panel), schema.levels)
    return ModelFile(
        needs="whole profile" if any(block.profile for block in blocks) else "panel",
        outcome=StoredOutcome(
            kind=target.outcome.name,
            column=target.column,
            event=target.event,
            classes=list(target.class_names),
            positive=None if target.positive is None else target.class_names[target.positive],
            threshold=pipeline.threshold,
            prevalence=pipeline.prevalence,
            wanted=pipeline.wanted,
        ),
        intercept=intercept.tolist(),
        features=features,
        covariates=inputs[len(features) :],
        covariate_columns=list(schema.options.keep),
        id_column=schema.options.id,
        reading=Reading.model_validate(schema.options.stated()),
        levels={column: list(schema.levels[column]) for column in coded},
        made=dict(made),
        baseline=stored_baseline(pipeline.baseline) if pipeline.baseline else None,
        most_missing=rounded_up(np.isnan(prepared).mean(axis=1).max()),
        blocks=blocks,
    )


def _stored_block(
    name: str, fitted: BlockSteps, span: range, pipeline: Pipeline, training: Matrix
) -> StoredBlock:
    assert pipeline.schema
    stored = partial(
        StoredBlock, name=name, size=len(span), shares_names=name in pipeline.schema.twins
    )
    if not len(own := columns_in(span, pipeline.panel)):
        return stored()
    whole = slice(span.start, span.stop)
    X = training if len(span) == training.shape[1] else training[:, whole]
    if not fitted.whole_row_steps:
        return stored(
            steps=[step.on_columns(own).state() for step in fitted.steps],
            reference=block_reference(X, fitted, own, span, pipeline.schema),
        )
    proportions = fitted.whole_row_steps[-1].relative_abundances(X)
    rounded = [float(f"{proportion:.3g}") for proportion in proportions]
    return stored(
        steps=[step.state() for step in fitted.steps],
        profile=list(zip(pipeline.schema.names[whole], rounded, strict=True)),
        reference=block_reference(X, fitted, own, span, pipeline.schema, proportions),
    )


def pipeline_of(file: ModelFile) -> Pipeline:
    """Return the file's pipeline, whose table has only the features that a sample must have."""
    target, schema = _target_of(file.outcome), schema_of(file, file.needed_features())
    features = file.panel
    inputs = [*features, *file.covariates]
    mean, scale, *limits = np.transpose([(i.mean, i.scale, i.lowest, i.highest) for i in inputs])
    from_formula = target.outcome.from_formula(target)
    model = LinearModel(
        target.outcome,
        np.array([each.weights for each in inputs]) @ from_formula,
        np.array(file.intercept) @ from_formula,
        (np.array(limits) - mean) / scale,
    )
    sizes = schema.blocks.values()
    steps = (BlockSteps(n, b.fitted_steps()) for n, b in zip(sizes, file.blocks, strict=True))
    return Pipeline(
        target,
        FittedSteps(tuple(steps)),
        np.searchsorted([*file.needed_features()], [feature.column for feature in features]),
        Scaler(mean, scale, np.zeros(len(inputs), bool), "standard"),
        model,
        threshold=file.outcome.threshold,
        schema=schema,
        prevalence=file.outcome.prevalence,
        wanted=file.outcome.wanted,
        baseline=baseline_of(file.baseline) if file.baseline else None,
    )


def stored_baseline(baseline: Baseline) -> StoredBaseline:
    return StoredBaseline(**{name: np.asarray(v).tolist() for name, v in vars(baseline).items()})


def baseline_of(stored: StoredBaseline) -> Baseline:
    times, hazards, cut_points = map(np.array, (stored.times, stored.hazards, stored.cut_points))
    return Baseline(times, hazards, stored.follow_up, stored.horizon, cut_points)


def _target_of(stored: StoredOutcome) -> Target:
    nothing = np.zeros(0, OUTCOMES[stored.kind].dtype)
    target = Target.of_kind(stored.kind, nothing, stored.classes, stored.column)
    positive = None if target.positive is None else stored.classes.index(stored.positive or "")
    return replace(target, positive=positive, event=stored.event)


def schema_of(file: ModelFile, features: Mapping[int, str]) -> Schema:
    """Return the schema of these features, which are given by their training columns."""
    names, position = [*features.values()], {column: at for at, column in enumerate(features)}
    ends = np.searchsorted([*features], [file.start(at) for at in range(len(file.blocks) + 1)])
    sizes = dict(zip((block.name for block in file.blocks), np.diff(ends).tolist(), strict=True))
    namesakes = namesakes_in(names)
    namesakes |= {position[f.column]: f.namesake for f in file.features if f.namesake[1] > 1}
    reading = file.reading.model_dump(exclude_defaults=True)
    return Schema(
        names,
        sizes,
        [each.name for each in file.covariates],
        ReadOptions(keep=file.covariate_columns, id=file.id_column, **reading),
        namesakes,
        file.levels,
        [block.name for block in file.blocks if block.shares_names],
    )
