"""The study behind `discover`: a short list of selectors and sizes, on rounds of folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.wording import listed
from fsbench.data.dataset import Dataset
from fsbench.data.features.names import columns_named
from fsbench.data.schema import Schema
from fsbench.discovery.near_copies import NearCopies
from fsbench.discovery.options import DiscoverOptions
from fsbench.numerics.scaling import Scaler
from fsbench.outcomes.registry import METRIC_NAMED
from fsbench.protocols.cross_validation import CrossValidation
from fsbench.store.records import Selection
from fsbench.study.plan.constraints import Constraints
from fsbench.study.plan.panel_rules import EVERYTHING, RANDOM, CovariatesOnly, Given, Top
from fsbench.study.plan.planner import plan_runs
from fsbench.study.plan.run_spec import Experiment, PredictorSpec, RunSpec
from fsbench.study.results import Run, raise_failure
from fsbench.study.runner import Runner, Scoring, repeat_warnings
from fsbench.study.spec.descriptions import canonical_name
from fsbench.study.spec.parameters import flattened, method_settings
from fsbench.study.spec.study import MethodSpec, Study
from fsbench.study.unranked import without_unranked

SHORT_LIST = (  # the first is the default
    {"name": "ridge-rfe"},
    {"name": "anova"},
    {"name": "lasso", "steps": 20, "depth": 0.1},  # deep enough for a small panel
)
SIZES = (2, 5, 10, 20, 50, 100, 200, 500)
DEFAULT_SIZE = 20
QUORUM, PREDICTOR = "quorum", "linear"


class Form(NamedTuple):
    """A variant of a candidate that is easier to use, and is preferred where it loses little."""

    is_distinct: bool = False  # near-copies have given way to other features
    is_within_panel: bool = False  # a sample is scaled by its panel, not by its whole profile


class Alternative(NamedTuple):
    """A selector's run in another form."""

    form: Form
    run: Run


@dataclass(frozen=True)
class Candidates:
    """Every run that `discover` chooses among, and the controls that it sets beside them."""

    experiment: Experiment
    runs: Sequence[Run]  # one for each selector, scored in every fold at every size
    on_all_rows: Mapping[Run, Run]  # for each of those, the same selector fitted on all rows
    random: Run
    covariates: Run | None
    blocks: Mapping[str, Run]  # the default candidate within each block, if there are several
    quorum: Selection | None  # on all rows
    options: DiscoverOptions
    constraints: Constraints
    form: Form  # of `runs`
    alternatives: Sequence[Alternative]  # the most preferred form first

    @property
    def required(self) -> tuple[int, ...]:
        """Return the columns that the user has put in the panel."""
        return self.experiment.kept


def discovery_study(study: Study, data: Dataset, options: DiscoverOptions) -> Study:
    """Return the study with the methods, predictor and metric that the user left open."""
    for spec in study.methods:
        if (name := canonical_name(spec.name)) in (EVERYTHING, RANDOM):
            raise InputError(f"{name} is a control, and finds no panel; name another --method.")
    if options.features and study.methods:
        raise InputError("--features fixes the panel, so nothing selects; leave out --method.")
    metric = study.metric or data.outcome.panel_metric.name
    if METRIC_NAMED[metric].is_for_clusters:
        raise InputError(
            f"{metric} scores clusters, not a model; use it with compare --classifier kmeans."
        )
    settings = flattened(study.set)
    if METRIC_NAMED[metric].follows_class_proportions:  # then class weights would work against it
        settings = {f"{PREDICTOR}.balanced": False} | settings
    fields = {
        "methods": study.methods or tuple(map(MethodSpec.model_validate, SHORT_LIST)),
        "classifiers": (PREDICTOR,),
        "protocol": CrossValidation.name,
        "baselines": False,
        "metric": metric,
        "set": settings,
    }
    return study.model_copy(update=fields)


def _sizes(data: Dataset, max_size: int, constraints: Constraints) -> tuple[int, ...]:
    """Return the panel sizes. Included features count, and are a candidate by themselves."""
    constraints.require_room(max_size, "--max-size")
    largest = min(int(max_size), data.shape[1] - len(constraints.excluded))
    sizes = [len(constraints.included) + added for added in (0, *SIZES)]
    return (*(size for size in sizes if 0 < size < largest), largest)


def _require_varied(data: Dataset, columns: Sequence[int]) -> None:
    """Refuse a feature that the user asked for, but that no model could give a weight."""
    is_constant = Scaler.fit(data.values[:, list(columns)]).is_constant
    if names := [data.feature_names[column] for column in np.array(columns)[is_constant]]:
        raise InputError(
            f"{listed(names)} has one value in all of {data.name}, so a model cannot use it; "
            "leave it out of the panel."
        )


def run_candidates(
    study: Study,
    experiment: Experiment,
    runner: Runner,
    options: DiscoverOptions,
    *,
    with_quorum: bool = True,
) -> Candidates:
    """Select and score with every candidate in the folds, and select on all rows too."""
    data = experiment.data
    constraints = Constraints.of(options, data)
    given = columns_named(options.features, data, "--features") if options.features else ()
    sizes = (len(given),) if given else _sizes(data, options.max_size, constraints)
    study = study.model_copy(update={"top": sizes})
    if kept := given or constraints.included:
        _require_varied(data, kept)
        experiment = replace(experiment, kept=kept)
    with_quorum = with_quorum and not given
    selectors = [spec.constrained(constraints) for spec in _planned(study, experiment)]
    random, quorum = _controls(study, experiment, like=selectors[0])
    random = random.constrained(constraints)
    quorum = quorum.constrained(Constraints(excluded=constraints.excluded))
    if given:
        selectors = [replace(random, rules=(Given(len(given), given),))]
    covariates = replace(random, rules=(CovariatesOnly(0),))
    blocks = _blocks_alone(selectors[0], constraints, given)
    cross_validated = [*selectors, random, *blocks.values()]
    if experiment.data.covariate_names:
        cross_validated.append(covariates)

    whole = experiment.on_all_rows()
    final = {spec: replace(spec, experiment=whole, repeats=1) for spec in (*selectors, quorum)}
    required = [*cross_validated, *(final[spec] for spec in selectors)]
    wanted = [*required, final[quorum]] if with_quorum else required
    fitted = dict(zip(wanted, runner.select(wanted, is_quiet=True), strict=True))
    for run in fitted.values():
        repeat_warnings(run, of_short_panels=False)  # such a size is not chosen
    raise_failure([fitted[spec] for spec in required])  # without quorum there is still a model

    for spec in selectors:
        fitted[spec], fitted[final[spec]] = _ranked_only(fitted[spec], fitted[final[spec]])

    # Each form's runs in the folds, and then on all rows.
    rankings = {False: ([fitted[s] for s in selectors], [fitted[final[s]] for s in selectors])}
    if not given and (distinct := _distinct(experiment, constraints, *rankings[False])):
        rankings[True] = distinct
    first, *others = _forms(experiment, options, has_copies=True in rankings)
    predictors = selectors[0].predictors
    scorings = {
        (form, place): Scoring(run, experiment, _in_form(predictors, form))
        for form in (first, *others)
        for place, run in enumerate(rankings[form.is_distinct][0])
    }
    controls = [
        Scoring(fitted[spec], experiment, _in_form(predictors, first))
        for spec in cross_validated
        if spec not in selectors
    ]
    results = iter(raise_failure(runner.evaluate([*scorings.values(), *controls])))
    scored = {slot: next(results) for slot in scorings}
    places = range(len(selectors))
    return Candidates(
        experiment,
        runs=[scored[first, place] for place in places],
        on_all_rows={
            run: rankings[form.is_distinct][1][place] for (form, place), run in scored.items()
        },
        random=next(results),
        blocks={name: next(results) for name in blocks},
        covariates=next(results, None),
        quorum=next(iter(fitted[final[quorum]].fits), None) if with_quorum else None,
        options=options,
        constraints=constraints,
        form=first,
        alternatives=[
            Alternative(form, scored[form, place]) for form in others for place in places
        ],
    )


def _ranked_only(in_folds: Run, on_all_rows: Run) -> tuple[Run, Run]:
    """Return both runs without the sizes at which a user's method leaves the panel to chance."""
    (in_folds,) = raise_failure([without_unranked(in_folds)])
    (on_all_rows,) = raise_failure([without_unranked(replace(on_all_rows, rules=in_folds.rules))])
    return replace(in_folds, rules=on_all_rows.rules), on_all_rows


def _blocks_alone(
    default: RunSpec, constraints: Constraints, given: tuple[int, ...]
) -> dict[str, RunSpec]:
    """Return, for each block, the default candidate with no other block to choose from."""
    data, specs = default.experiment.data, {}
    every = set(range(data.shape[1]))
    for name, span in Schema.of(data).spans().items() if data.blocks else ():
        if given:
            if own := tuple(column for column in given if column in span):
                specs[name] = replace(default, rules=(Given(len(own), own),))
        elif allowed := set(span) - set(constraints.excluded):
            size = min(DEFAULT_SIZE, default.rules[-1].size, len(allowed))
            others = Constraints(excluded=tuple(sorted(every - allowed)))
            specs[name] = replace(default.constrained(others), rules=(Top(size),))
    return specs


def _distinct(
    experiment: Experiment, constraints: Constraints, in_folds: list[Run], on_all_rows: list[Run]
) -> tuple[list[Run], list[Run]] | None:
    """Return the runs without near-copies, or None if no final panel has any."""
    fixed = len(constraints.included)
    allowed = experiment.data.shape[1] - len(constraints.excluded)
    copies = NearCopies(experiment, fixed, allowed)
    final = copies.removed_from(on_all_rows)
    if all(
        np.array_equal(before.panels(rule), after.panels(rule))
        for before, after in zip(on_all_rows, final, strict=True)
        for rule in before.rules
    ):
        return None
    return copies.removed_from(in_folds), final


def _forms(experiment: Experiment, options: DiscoverOptions, *, has_copies: bool) -> list[Form]:
    """Return the form in which candidates compete, and then the others, the preferred first."""
    scalings = [False]
    if experiment.fitted_steps.needs_whole_rows:
        scalings = [True] if options.needs else [True, False]
    rankings = [True, False] if has_copies else [False]
    *others, first = (Form(distinct, within) for within in scalings for distinct in rankings)
    return [first, *others]


def _in_form(predictors: Sequence[PredictorSpec], form: Form) -> list[PredictorSpec]:
    return [replace(each, within_panel=form.is_within_panel) for each in predictors]


def _planned(study: Study, experiment: Experiment) -> list[RunSpec]:
    rules = tuple(map(Top, study.top))
    specs = plan_runs(study, [experiment], method_settings(study))
    return [replace(spec, rules=rules) for spec in specs]


def _controls(study: Study, experiment: Experiment, like: RunSpec) -> list[RunSpec]:
    """Return the runs of random panels and of quorum, which the user's settings do not reach."""
    methods = (MethodSpec(name=RANDOM), MethodSpec(name=QUORUM))
    controls = study.model_copy(update={"methods": methods, "set": {}, "preset": None})
    return [replace(spec, predictors=like.predictors) for spec in _planned(controls, experiment)]
