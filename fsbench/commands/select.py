"""What `fsbench select` answers: one panel, or the networks of a front."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.analysis.consensus import consensus, frequencies, panel_rows
from fsbench.core.errors import InputError, warn
from fsbench.core.progress import log
from fsbench.core.ranking import count_tied, elbow, order_features
from fsbench.data.export import check_export, export_table
from fsbench.outcomes.classes import METRICS
from fsbench.prepare.scaling import Scaler
from fsbench.protocols.splitting import Split
from fsbench.selectors.bfs.front import VALIDATION, Front
from fsbench.store.records import Selection
from fsbench.study.cuts import cuts_for
from fsbench.study.pools.resources import Resources
from fsbench.study.results import Run, raise_failure
from fsbench.study.run_spec import RunSpec
from fsbench.study.session import open_runner, plan_one
from fsbench.study.spec import DEFAULT_TOP, Study

FRONT_COLUMNS = (
    *("region", "accuracy", "fs_score", "s_score", "pareto", "chosen", "loss", "penalty"),
    *METRICS[1:],
    *(VALIDATION + name for name in METRICS),
)


@dataclass(frozen=True)
class Choice:
    """Whose panel, and where to cut it. The default is the consensus's top K."""

    elbow: bool = False
    repeat: int | None = None
    refit: bool = False
    region: int | None = None


def select_panel(
    study: Study, resources: Resources, choice: Choice, export: Path | None = None
) -> list[dict[str, Any]]:
    spec = _plan(study, choice, needs_front=choice.region is not None)
    data, top = spec.subject.data, spec.cuts[0].size
    if export:
        check_export(export, data.files)
    runs = _fitted(spec, resources, refit=choice.refit)
    repeats, *refitted = (_by_region(run, choice.region, study.seed) for run in runs)
    one_repeat = None if choice.repeat is None else [repeats[choice.repeat]]
    deciding = refitted[0] if refitted else one_repeat or repeats
    if choice.elbow:
        top = _median_elbow(deciding, spec.selector.method.name)
    if len(deciding) == 1:
        panel, tied = deciding[0].order[:top], 0
    else:
        panel, tied = consensus(deciding, top, study.seed)
    if tied := max(tied, *(count_tied(each.levels, top) for each in deciding)):
        warn(f"Ties, broken at random under the seed, decided up to {tied} of the {top} features.")
    if export:
        export_table(data, panel, export)
        log.info(f"Wrote {export}")
    return panel_rows(panel, data.feature_names, deciding, frequencies(repeats, top))


def front_rows(study: Study, resources: Resources, repeat: int | None) -> list[dict[str, Any]]:
    """One row for each network. Metrics without a prefix are on the test rows."""
    (run,) = _fitted(_plan(study, Choice(repeat=repeat), needs_front=True), resources)
    return [
        {"repeat": number} | dict(zip(FRONT_COLUMNS, values, strict=True))
        for number, fit in enumerate(run.fits)
        if repeat in (None, number) and (front := Front.of(fit.details))
        for values in zip(
            *(front.column(c, run.data.informative).tolist() for c in FRONT_COLUMNS), strict=True
        )
    ]


def _fitted(spec: RunSpec, resources: Resources, *, refit: bool = False) -> Sequence[Run]:
    """The repeats, and then any fit on all rows."""
    rows = np.arange(len(spec.subject.data.y))
    whole = spec.subject.on_split(Split(rows, rows[:0], rows[:0]))
    with open_runner(resources) as runner:
        return raise_failure(
            runner.select([spec, replace(spec, subject=whole, repeats=1)][: 1 + refit])
        )


def _plan(study: Study, choice: Choice, *, needs_front: bool) -> RunSpec:
    (spec,) = plan_one(study)
    method, repeats, d = spec.selector.method, spec.repeats, spec.subject.data.X.shape[1]
    if choice.repeat is not None and choice.repeat >= repeats:
        raise InputError(f"There is no repeat {choice.repeat}; they run from 0 to {repeats - 1}.")
    if choice.elbow and method.ranking != "full":
        raise InputError(f"{method.name} does not score every feature, so use --top, not --elbow.")
    if needs_front and method.family != "bfs":
        raise InputError(f"{method.name} has no front of networks; bfs and its baselines do.")
    regions = spec.selector.params.get("regions")
    if choice.region is not None and isinstance(regions, int) and choice.region >= regions > 0:
        raise InputError(f"There is no region {choice.region}; they run from 0 to {regions - 1}.")
    return replace(spec, cuts=cuts_for(method.name, study.top or [min(max(DEFAULT_TOP), d)], d))


def _by_region(run: Run, region: int | None, seed: int) -> Sequence[Selection]:
    """The fits, each ranked by one network of its front if a region is given."""
    if region is None:
        return run.fits
    ranked = []
    for fit, split in zip(run.fits, run.splits, strict=True):
        is_varied = ~Scaler.fit(run.data.X[split.train]).is_constant
        front: Any = Front.of(fit.details)
        scores = front.importances[region] * is_varied
        order, levels = order_features([is_varied, scores], seed)
        ranked.append(replace(fit, order=order, levels=levels, scores=scores))
    return ranked


def _median_elbow(selections: Sequence[Selection], method: str) -> int:
    sizes = [elbow(each.scores) for each in selections if each.scores is not None]
    if not sizes:
        raise InputError(f"{method} orders features without scores, so use --top, not --elbow.")
    spread = f" ({min(sizes)} to {max(sizes)} over the repeats)" * (len(sizes) > 1)
    log.info(f"The elbow is at {round(np.median(sizes))} features{spread}.")
    return round(np.median(sizes))
