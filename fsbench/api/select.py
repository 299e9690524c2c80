"""What `fsbench select` answers: one panel, or the networks of a front."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fsbench.analysis.consensus import consensus, frequencies, mean_ranks, panel_rows
from fsbench.analysis.effects import Marginals, count_copied
from fsbench.api.request import Request
from fsbench.api.reusable import name_reusable_runs
from fsbench.core.errors import InputError, warn
from fsbench.core.progress import log
from fsbench.core.ranking import count_tied, elbow, order_features
from fsbench.core.wording import counted, listed
from fsbench.data.dataset import Dataset
from fsbench.data.export import check_export, export_table
from fsbench.data.features.annotations import annotated
from fsbench.data.features.constraints import FeatureOptions
from fsbench.numerics.scaling import Scaler
from fsbench.selectors.bfs.front import VALIDATION, Front
from fsbench.store.records import Selection
from fsbench.study.plan.constraints import Constraints
from fsbench.study.plan.panel_rules import OwnSet, Top, rules_for
from fsbench.study.plan.run_spec import Experiment, RunSpec
from fsbench.study.results import Run, raise_failure
from fsbench.study.session import open_runner, plan_one
from fsbench.study.spec.study import DEFAULT_TOP, Study
from fsbench.study.unranked import without_unranked

FRONT_COLUMNS = ("region", "fs_score", "s_score", "pareto", "chosen", "loss", "penalty")
DIRECTION, MEAN_RANK, OWN_SET = "direction", "mean_rank", "own_set"
MOST_NAMED = 10
PANEL_COLUMNS = (
    "rank",
    "index",
    "feature",
    "score",
    "frequency",
    "effect",
    "p_value",
    "q_marginal",
    "stand_ins",
)


@dataclass(frozen=True)
class Choice:
    """Whose panel, and where to cut it. The default is the consensus's top K."""

    elbow: bool = False
    repeat: int | None = None
    refit: bool = False
    region: int | None = None


class Fits(NamedTuple):
    """The fits behind a panel."""

    deciding: Sequence[Selection]  # one, or those whose consensus it is
    repeats: Sequence[Selection]  # from which its selection frequencies come
    whole: Selection  # the fit on all rows, or without one the first

    @property
    def tested(self) -> Selection:
        """Return the fit whose q-values and own set are shown."""
        return self.deciding[0] if len(self.deciding) == 1 else self.whole


def select_panel(
    request: Request, choice: Choice, feature_options: FeatureOptions, export: Path | None = None
) -> list[dict[str, Any]]:
    """Return a row for each feature of the panel, best first."""
    study = request.study
    spec = _plan(study, choice, needs_front=choice.region is not None)
    data = annotated(spec.experiment.data, feature_options.annotate)
    constraints = Constraints.of(feature_options, data)
    if constraints:
        spec = _constrained(spec, constraints, is_by_size=not (choice.elbow or study.fdr))
    if export:
        check_export(export)
    fits = _fits(spec, request, choice)
    if study.fdr:
        panel, frequency = _at_fdr(fits, study, constraints.included)
    else:
        top = _elbow_size(spec, fits) if choice.elbow else spec.rules[0].size
        panel, tied = fits.deciding[0].order[:top], 0
        if len(fits.deciding) > 1:
            panel, _, tied, pooled = consensus(fits.deciding, top, study.seed, data.values)
            fits = fits._replace(deciding=pooled, repeats=pooled)
        tied_in_fits = (count_tied(fit.levels, top) for fit in fits.deciding)
        if tied := max(tied, count_copied(data.values, panel), *tied_in_fits):
            warn(
                f"Ties, broken at random under the seed, decided up to {tied} of the {top} "
                "features."
            )
        frequency = frequencies([Top(top).panel(fit) for fit in fits.repeats], data.shape[1])
        if choice.repeat is not None and len(fits.repeats) < spec.repeats:
            frequency[:] = np.nan  # the other repeats were not fitted
    if export and len(panel):
        export_table(data, panel, export)
        log.info(f"Wrote {export}")
    elif export:
        warn(f"The panel is empty, so {export} is not written.")
    experiment = spec.experiment
    if len(fits.deciding) == 1 and not choice.refit and not (study.fdr and choice.repeat is None):
        train = experiment.split(choice.repeat or 0).train
        experiment = replace(experiment, data=data.on_rows(train))
    rows = _described(panel, frequency, fits, data, experiment, constraints.included)
    if "support" in fits.tested.details and "q_value" not in fits.tested.details:
        _mark_own_set(rows, fits.tested, data, spec.selector.method.name)
    return rows


def _fits(spec: RunSpec, request: Request, choice: Choice) -> Fits:
    study = request.study
    runs = _fitted(
        spec,
        request,
        refit=choice.refit or (spec.selector.method.has_own_set and choice.repeat is None),
        repeats=not study.fdr or choice.repeat is not None,
    )
    if not choice.elbow:
        raise_failure([without_unranked(replace(run, rules=run.rules[:1])) for run in runs])
    repeats, whole = (_by_region(run, choice.region, study.seed) for run in (runs[0], runs[-1]))
    deciding = whole if choice.refit else repeats
    if choice.repeat is not None and len(repeats) > 1:
        deciding = [repeats[choice.repeat]]
    return Fits(deciding, repeats, whole[0])


def _at_fdr(fits: Fits, study: Study, included: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Return the features that pass, after the included ones, and every feature's frequency."""
    assert study.fdr
    rule, fit = OwnSet(fdr=study.fdr), fits.deciding[0]
    passed = rule.panel(fit)[: max(study.top, default=None)]
    log.info(f"{counted(len(passed), 'feature')} at a false-discovery rate of {study.fdr:g}.")
    panel = np.concatenate([np.array(included, dtype=int), passed])
    if len(fits.repeats) == 1:  # quorum's score is itself a selection frequency
        return panel, fit.details["share"]
    return panel, frequencies([rule.panel(each) for each in fits.repeats], len(fit.order))


def _elbow_size(spec: RunSpec, fits: Fits) -> int:
    constraints = spec.selector.constraints
    size = len(constraints.included) + _median_elbow(fits.deciding, spec.selector.method.name)
    return min(size, spec.experiment.data.shape[1] - len(constraints.excluded))


def _described(
    panel: np.ndarray,
    frequency: np.ndarray,
    fits: Fits,
    data: Dataset,
    seen: Experiment,
    included: Sequence[int],
) -> list[dict[str, Any]]:
    """Return the panel's rows. Effects come from `seen`, the rows that it was chosen on."""
    deciding = fits.deciding
    ranks = mean_ranks(deciding) if len(deciding) > 1 else np.full(data.shape[1], np.nan)
    rows = panel_rows(panel, data.feature_names, deciding, frequency)
    for row in rows[: len(included)]:  # the method did not judge these
        row |= {"score": np.nan, "frequency": 1.0}
    for row, more in zip(rows, _marginal_rows(seen, panel, fits.tested), strict=True):
        direction = more.pop(DIRECTION)  # new columns come last, so the others keep their places
        row |= more
        row |= {k: texts[row["index"]] for k, texts in data.descriptions.items() if k not in row}
        row |= {DIRECTION: direction, MEAN_RANK: float(ranks[row["index"]])}
        if "q_value" in row and row["index"] in included:
            row["q_value"] = np.nan
    return rows


def _mark_own_set(rows: list[dict[str, Any]], fit: Selection, data: Dataset, method: str) -> None:
    """Say which features a method such as boruta keeps by its own rule, whatever K is."""
    kept = OwnSet().panel(fit)
    names = f": {listed((data.feature_names[j] for j in kept), MOST_NAMED)}" if len(kept) else ""
    log.info(f"{method} keeps {counted(len(kept), 'feature')} by its own rule{names}.")
    for row in rows:
        row[OWN_SET] = row["index"] in kept


def _constrained(spec: RunSpec, constraints: Constraints, *, is_by_size: bool) -> RunSpec:
    """Return the run bound by --include and --exclude, with no more features than they allow."""
    if is_by_size:
        constraints.require_room(spec.rules[0].size, "--top")
    allowed = spec.experiment.data.shape[1] - len(constraints.excluded)
    rules = tuple(replace(rule, size=min(rule.size, allowed)) for rule in spec.rules)
    experiment = replace(spec.experiment, kept=constraints.included)
    return replace(spec, experiment=experiment, rules=rules).constrained(constraints)


def _marginal_rows(
    experiment: Experiment, panel: np.ndarray, fit: Selection
) -> Iterator[dict[str, Any]]:
    """Yield what can be said of each feature by itself, after any preprocessing."""
    data = experiment.data
    marginals = Marginals(data, experiment.preprocessing.prepared(data))
    for column, close in zip(panel, marginals.proxies(panel), strict=True):
        pooled = (
            np.flatnonzero(fit.details["leader"] == column).tolist()
            if "leader" in fit.details
            else []
        )
        others = dict.fromkeys([*(j for j, _ in close), *(j for j in pooled if j != column)])
        effect = marginals.effect(column)
        yield {
            "effect": effect.size,
            DIRECTION: data.outcome.direction(data.target, effect),
            "p_value": float(marginals.p_values[column]),
            "q_marginal": float(marginals.q_values[column]),
            "stand_ins": "; ".join(data.feature_names[j] for j in others),
        } | ({"q_value": float(fit.details["q_value"][column])} if "q_value" in fit.details else {})


def front_rows(request: Request, repeat: int | None) -> list[dict[str, Any]]:
    """Return one row for each network. Metrics without a prefix are on the test rows."""
    (run,) = _fitted(_plan(request.study, Choice(repeat=repeat), needs_front=True), request)
    numbers = [repeat] if repeat is not None and len(run.fits) == 1 else range(len(run.fits))
    names = run.data.outcome.front_metrics
    columns = [
        FRONT_COLUMNS[0],
        names[0],
        *FRONT_COLUMNS[1:],
        *names[1:],
        *(VALIDATION + n for n in names),
    ]
    return [
        {"repeat": number} | dict(zip(columns, values, strict=True))
        for number, fit in zip(numbers, run.fits, strict=True)
        if repeat in (None, number) and (front := Front.of(fit.details))
        for values in zip(
            *(front.column(c, run.data.informative).tolist() for c in columns), strict=True
        )
    ]


def _fitted(
    spec: RunSpec, request: Request, *, refit: bool = False, repeats: bool = True
) -> Sequence[Run]:
    """Return the run of the repeats and then the fit on all rows, as far as each is asked for.

    Where one repeat is asked for, the others come with it only if they are all stored.
    """
    with open_runner(request.resources) as runner:
        wanted = []
        if repeats:
            name_reusable_runs(runner, request.study, spec)
            every = replace(spec, only_repeat=None)
            wanted.append(every if spec.only_repeat is None or runner.has_fits(every) else spec)
        if refit:
            wanted.append(replace(spec, experiment=spec.experiment.on_all_rows(), repeats=1))
        return raise_failure(runner.select(wanted))


def _plan(study: Study, choice: Choice, *, needs_front: bool) -> RunSpec:
    (spec,) = plan_one(study)
    method, repeats, d = spec.selector.method, spec.repeats, spec.experiment.data.shape[1]
    if choice.repeat is not None and choice.repeat >= repeats:
        raise InputError(f"There is no repeat {choice.repeat}; they run from 0 to {repeats - 1}.")
    if choice.elbow and method.ranking != "full":
        raise InputError(f"{method.name} does not score every feature, so use --top, not --elbow.")
    if needs_front and method.family != "bfs":
        raise InputError(f"{method.name} has no front of networks; bfs and its baselines do.")
    regions = spec.selector.params.get("regions")
    if choice.region is not None and isinstance(regions, int) and choice.region >= regions > 0:
        raise InputError(f"There is no region {choice.region}; they run from 0 to {regions - 1}.")
    rules = rules_for(method.name, study.top or [min(max(DEFAULT_TOP), d)], d)
    return replace(spec, rules=rules, variant=spec.selector.variant, only_repeat=choice.repeat)


def _by_region(run: Run, region: int | None, seed: int) -> Sequence[Selection]:
    """Return the fits, each ranked by one network of its front if a region is given."""
    if region is None:
        return run.fits
    ranked = []
    for fit, split in zip(run.fits, run.splits, strict=True):
        is_varied = ~Scaler.fit(run.data.values[split.train]).is_constant
        front: Any = Front.of(fit.details)
        scores = np.where(is_varied, front.importances[region], 0)
        order, levels = order_features([is_varied, scores], seed)
        ranked.append(replace(fit, order=order, levels=levels, scores=scores))
    return ranked


def _median_elbow(selections: Sequence[Selection], method: str) -> int:
    sizes = [elbow(each.scores) for each in selections if each.scores is not None]
    if not sizes:
        raise InputError(f"{method} orders features without scores, so use --top, not --elbow.")
    spread = f" ({min(sizes)} to {max(sizes)} over the repeats)" if len(sizes) > 1 else ""
    log.info(f"The elbow is at {round(np.median(sizes))} features{spread}.")
    return round(np.median(sizes))
