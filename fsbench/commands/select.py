"""What `fsbench select` answers: one panel, or the networks of a front."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.analysis.consensus import consensus, frequencies, panel_rows
from fsbench.core.errors import InputError, warn
from fsbench.core.progress import log
from fsbench.core.ranking import count_tied, elbow, order_features
from fsbench.data import check_export, export_table
from fsbench.outcomes.classes import METRICS
from fsbench.prepare.scaling import Scaler
from fsbench.protocols.splitting import Split
from fsbench.study.plan import Plan, replanned
from fsbench.study.results import Selection
from fsbench.study.session import Resources, open_runner, plan_one, raise_failure
from fsbench.study.spec import DEFAULT_TOP, Study

FRONT_COLUMNS = (
    *("region", "accuracy", "fs_score", "s_score", "pareto", "chosen", "loss", "penalty"),
    *METRICS[1:],
    *(f"validation_{name}" for name in METRICS),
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
    if export:
        check_export(export, study.data[0].files)
    plan, *_ = plans = _fitted(study, resources, choice, needs_front=choice.region is not None)
    data, (top,) = plan.run.data, plan.sizes
    repeats, *refitted = (_by_region(each, choice.region) for each in plans)
    one_repeat = None if choice.repeat is None else [repeats[choice.repeat]]
    deciding = refitted[0] if refitted else one_repeat or repeats
    if choice.elbow:
        top = _median_elbow(deciding, plan.method.name)
    if len(deciding) == 1:
        panel, tied = deciding[0].order[:top], 0
    else:
        panel, tied = consensus(deciding, top, study.seed)
    if tied := max(tied, *(count_tied(each.levels, top) for each in deciding)):
        warn(f"Ties, broken at random under the seed, decided up to {tied} of the {top} features.")
    if export:
        export_table(data, panel, export, study.data[0].files)
        log.info(f"Wrote {export}")
    return panel_rows(panel, data.feature_names, deciding, frequencies(repeats, top))


def front_rows(study: Study, resources: Resources, repeat: int | None) -> list[dict[str, Any]]:
    """One row for each network. Metrics without a prefix are on the test rows."""
    (plan,) = _fitted(study, resources, Choice(repeat=repeat), needs_front=True)
    return [
        {"repeat": number} | {c: selection.details[f"front_{c}"][row].item() for c in FRONT_COLUMNS}
        for number, selection in enumerate(plan.run.fits)
        if repeat in (None, number)
        for row in range(len(selection.details["front_region"]))
    ]


def _fitted(study: Study, resources: Resources, choice: Choice, *, needs_front: bool) -> list[Plan]:
    """The repeats at one panel size, and then any fit on all rows."""
    with open_runner(resources) as runner:
        (plan,) = plans = plan_one(study, runner)
        _check(plan, choice, needs_front=needs_front)
        n, d = plan.run.data.X.shape
        if plan.method.name != "all" and not study.top:
            plan.sizes = [min(max(DEFAULT_TOP), d)]
        if choice.refit:
            rows = np.arange(n)
            plans.append(replanned(plan, plan.subject.on_split(Split(rows, rows[:0], rows[:0])), 1))
        runner.select(plans)
    raise_failure(plans)
    return plans


def _check(plan: Plan, choice: Choice, *, needs_front: bool) -> None:
    method, repeats = plan.method, len(plan.run.splits)
    if choice.repeat is not None and choice.repeat >= repeats:
        raise InputError(f"There is no repeat {choice.repeat}; they run from 0 to {repeats - 1}.")
    if choice.elbow and method.ranking != "full":
        raise InputError(f"{method.name} does not score every feature, so use --top, not --elbow.")
    if needs_front and method.family != "bfs":
        raise InputError(f"{method.name} has no front of networks; bfs and its baselines do.")
    regions = plan.run.params.get("regions")
    if choice.region is not None and isinstance(regions, int) and choice.region >= regions > 0:
        raise InputError(f"There is no region {choice.region}; they run from 0 to {regions - 1}.")


def _by_region(plan: Plan, region: int | None) -> list[Selection]:
    """The fits, each ranked by one network of its front if a region is given."""
    if region is None:
        return plan.run.fits
    ranked = []
    for fit, split in zip(plan.run.fits, plan.run.splits, strict=True):
        is_varied = ~Scaler.fit(plan.run.data.X[split.train]).is_constant
        scores = fit.details["front_importances"][region] * is_varied
        order, levels = order_features([is_varied, scores], plan.subject.seed)
        ranked.append(replace(fit, order=order, levels=levels, scores=scores))
    return ranked


def _median_elbow(selections: list[Selection], method: str) -> int:
    sizes = [elbow(each.scores) for each in selections if each.scores is not None]
    if not sizes:
        raise InputError(f"{method} orders features without scores, so use --top, not --elbow.")
    spread = f" ({min(sizes)} to {max(sizes)} over the repeats)" * (len(sizes) > 1)
    log.info(f"The elbow is at {round(np.median(sizes))} features{spread}.")
    return round(np.median(sizes))
