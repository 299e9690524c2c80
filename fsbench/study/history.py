"""Runs rebuilt from the records themselves, whichever release or person wrote them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fsbench.core.errors import FsbenchError, warn
from fsbench.core.grouping import grouped, partition
from fsbench.core.seeds import digest
from fsbench.data.dataset import Dataset
from fsbench.data.loading import read_data
from fsbench.data.options import DataSpec
from fsbench.data.raw_table import numbered_names
from fsbench.data.split_proportions import SplitProportions
from fsbench.data.summary import AbsentValues, DatasetSummary, summary_of
from fsbench.outcomes.target import Target
from fsbench.protocols.base import Protocol
from fsbench.protocols.cohorts import LeaveCohortOut
from fsbench.protocols.cross_validation import CrossValidation
from fsbench.protocols.holdout import Holdout
from fsbench.protocols.registry import PROTOCOLS
from fsbench.protocols.splitting import Split
from fsbench.store.files import NEWER, Store
from fsbench.store.keys import Kind
from fsbench.store.older_records import UNKNOWN
from fsbench.store.records import EvaluationRecord, Record, SelectionRecord
from fsbench.study.plan.jobs import scored_columns
from fsbench.study.plan.panel_rules import (
    COVARIATES,
    DEFAULT_FDR,
    CovariatesOnly,
    OwnSet,
    PanelRule,
    rules_for,
)
from fsbench.study.plan.planner import deciding_metric, joined_variant, panel_sizes
from fsbench.study.plan.run_spec import Experiment
from fsbench.study.results import Run
from fsbench.study.runner import by_repeat
from fsbench.study.spec.study import Study

Key = TypeVar("Key")
Value = TypeVar("Value")


class StoredSet(NamedTuple):
    """A data set's records, with the data itself or else its summary."""

    experiment: Experiment
    fits: Sequence[SelectionRecord]
    evaluations: Sequence[EvaluationRecord]


def read_records(store: Store, kind: Kind) -> list[Any]:
    """Return the records of one kind, oldest first."""
    records: list[Record[Any, Any]] = []
    for raw in store.records(kind):
        try:
            records.append(Record.parse(raw))
        except TypeError:  # it has an input that this release does not know
            warn(NEWER)
    return sorted(records, key=lambda record: record.result.created)


def stored_sets(store: Store, seed: int) -> list[StoredSet]:
    """Of a file that was stored in several ways, the latest way stands for it."""

    def is_own(record: Record[Any, Any]) -> bool:
        if getattr(record.inputs, "within_panel", False):  # it is another model of the same panel
            return False
        return bool(record.context.source) and record.context.seed == seed

    fits = list(filter(is_own, read_records(store, "selections")))
    scored = grouped(filter(is_own, read_records(store, "evaluations")), lambda r: r.inputs.data)
    by_content = grouped(fits, lambda fit: fit.inputs.data)
    found: dict[str, StoredSet] = {}
    for contents in partition(by_content.values(), lambda same: same[-1].context.source["path"]):
        same = max(contents, key=lambda same: same[-1].result.created)
        same, data = _with_data(store, contents, same, scored)
        protocols = StoredProtocols(data, seed)
        protocol = protocols.of(same[-1])
        current = [fit for fit in same if protocols.of(fit) == protocol]
        sites = current[-1].inputs.sites
        current = [fit for fit in current if fit.inputs.sites == sites]
        if len(current) < sum(map(len, contents)):
            warn(f"Some runs on {data.name} are left out: they have other contents or splits.")
        if data.name in found:
            data = replace(data, name=f"{data.name} ({data.digest[:6]})")
        alike = [each for each in scored.get(data.digest, ()) if protocols.of(each) == protocol]
        within = {each.inputs.classifier for each in alike if sites and each.inputs.sites == sites}
        alike = [
            e for e in alike if e.inputs.sites == (sites if e.inputs.classifier in within else None)
        ]
        last = [e.inputs.covariates for e in alike[-1:]]
        wanted = last if isinstance(data, DatasetSummary) else [digest(data.covariates)]
        source = None if isinstance(data, DatasetSummary) else _source(same, scored)
        found[data.name] = StoredSet(
            Experiment(data, source, protocol),
            [
                fit
                for fit in current
                if fit.inputs.covariates in (None, UNKNOWN, *wanted) or not wanted
            ],
            [each for each in alike if each.inputs.covariates in wanted],
        )
    return list(found.values())


@dataclass
class StoredProtocols:
    """Says which protocol each record on one data set was made under."""

    data: Dataset
    seed: int
    _digests: dict[tuple[Protocol, int], str] = field(default_factory=dict)

    def of(self, record: Record[Any, Any]) -> Protocol:
        """Earlier releases did not name it, and then it is the one that gives the same split."""
        context, proportions = record.context, SplitProportions(*record.context.shares)
        if context.protocol in PROTOCOLS:
            return PROTOCOLS[context.protocol](proportions, self.seed)
        folds = CrossValidation(proportions, self.seed)
        if len(self.data.y) and self._digest(folds, context.repeat) == record.inputs.split:
            return folds
        return Holdout(proportions, self.seed)

    def _digest(self, protocol: Protocol, repeat: int) -> str:
        if (protocol, repeat) not in self._digests:
            self._digests[protocol, repeat] = ""
            with suppress(IndexError):  # too few rows for that many folds
                self._digests[protocol, repeat] = protocol.split(self.data, repeat).digest
        return self._digests[protocol, repeat]


def _source(fits: Sequence[SelectionRecord], scored: Mapping[str, Sequence[Any]]) -> DataSpec:
    """Return the options as they were last given."""
    both = [fits[-1], *scored.get(fits[-1].inputs.data, ())[-1:]]
    return DataSpec(**max(both, key=lambda record: record.result.created).context.source or {})


def _with_data(
    store: Store,
    contents: Sequence[list[SelectionRecord]],
    latest: list[SelectionRecord],
    scored: Mapping[str, Sequence[EvaluationRecord]],
) -> tuple[list[SelectionRecord], Dataset]:
    """Return the fits of the file as it is now; failing that the latest, with their summary."""
    for is_guarded in (True, False):  # earlier releases had no safety rules
        with suppress(FsbenchError, TypeError):
            source = _source(latest, scored)
            data = read_data(source.path, source, is_guarded=is_guarded)
            for fits in contents:
                if fits[-1].inputs.data == data.digest:
                    return fits, data
    content, name = latest[-1].inputs.data, latest[-1].context.data
    warn(f"{name} is reported as it was stored: its file is gone or has changed.")
    with suppress(KeyError, TypeError, ValueError, IndexError):
        return latest, summary_of(list(store.summaries(content))[-1])
    # The first release wrote no summaries, so only the table's size can be told.
    d, tested = len(latest[-1].result.order), [len(e.result.rows) for e in scored.get(content, ())]
    n = round(max(tested, default=0) / (1 - sum(latest[-1].context.shares)))
    values, target = AbsentValues((n, d)), Target.unknown()
    return latest, DatasetSummary(name, values, target, numbered_names(d), digests=(content,) * 2)


def stored_runs(study: Study, stored: StoredSet) -> list[Run]:
    steps = {json.dumps(fit.inputs.prepare) for fit in stored.fits}
    runs = []
    for same in partition(
        stored.fits, lambda f: (f.inputs.method, f.context.variant, str(f.inputs.prepare))
    ):
        fits = [fit for fit in same if _setting(fit) == _setting(same[-1])]
        scored = [
            each for each in stored.evaluations if each.inputs.prepare == same[-1].inputs.prepare
        ]
        for run in _runs(study, stored.experiment, fits, scored):
            words = [f"prepare={','.join(run.steps)}"] if len(steps) > 1 and run.steps else []
            title = run.title and joined_variant(run.title, words)
            runs.append(replace(run, variant=joined_variant(run.variant, words), title=title))
    return runs


def _runs(
    study: Study,
    experiment: Experiment,
    fits: Sequence[SelectionRecord],
    scored: Sequence[EvaluationRecord],
) -> Iterator[Run]:
    data, inputs, context = experiment.data, fits[-1].inputs, fits[-1].context
    asked, d = study.model_fields_set, data.shape[1]
    sizes = set(panel_sizes(study, data))
    if context.ranking == "per_k" and not study.top:
        sizes |= {fit.inputs.k for fit in fits if fit.inputs.k}
    # Every order has the same whole set, so that score belongs to no selector.
    scored_sizes = set() if "top" in asked else {each.context.top for each in scored} - {0, d}
    has_own = "support" in fits[-1].result.details
    own = (OwnSet(fdr=study.fdr or DEFAULT_FDR),) if has_own else ()
    usual = rules_for(inputs.method, sizes, d, draws=True) + own
    # An own set's size may be any, and is no size that was asked for.
    repeats_at = grouped(scored, lambda each: each.context.top)
    scored_sizes = {k for k in scored_sizes if not has_own or len(repeats_at[k]) >= len(fits)}
    selections = {}
    for draws in (True, False):
        for rule in rules_for(inputs.method, sizes | scored_sizes, d, draws=draws) + own:
            serving = {fit.context.repeat: fit.result for fit in fits if _serves(fit, rule)}
            if found := _leading(serving, range(study.repeats) if "repeats" in asked else count()):
                selections[rule] = found
    if not selections:
        return
    run = Run(
        data,
        inputs.method,
        context.variant,
        inputs.params,
        context.citation,
        experiment.protocol,
        [_split(experiment, repeat) for repeat in range(max(map(len, selections.values())))],
        list(selections),
        deciding_metric(data, study.metric),
        context.shortcuts,
        selections,
        steps=(inputs.prepare or [()])[0],
        title=context.title,
    )
    is_as_stored = not asked & {"top", "classifiers"}
    run = _with_evaluations(run, scored) if is_as_stored else run
    kept = {rule for rule, _ in run.evaluations} or usual
    if rules := sorted(
        (rule for rule in run.rules if rule in kept), key=lambda rule: rule.size or d
    ):
        yield replace(run, rules=rules, selections={rule: selections[rule] for rule in rules})
    if not run.selects and data.covariate_names:
        alone = replace(
            run, method=COVARIATES, rules=[CovariatesOnly(0)], selections={}, evaluations={}
        )
        if (alone := _with_evaluations(alone, scored if is_as_stored else ())).evaluations:
            yield alone


def _split(experiment: Experiment, repeat: int) -> Split:
    lacks_cohorts = (
        isinstance(experiment.protocol, LeaveCohortOut) and not experiment.data.cohort_names
    )
    if len(experiment.data.y) and not lacks_cohorts:  # a summary does not hold them
        return experiment.split(repeat)
    proportions, rows = experiment.protocol.proportions, np.arange(experiment.data.shape[0])
    ends = np.rint(len(rows) * np.cumsum([proportions.train, proportions.validation])).astype(int)
    return Split(*np.split(rows, ends))  # only their sizes are known


def _with_evaluations(run: Run, scored: Sequence[EvaluationRecord]) -> Run:
    """Add the evaluations of this run's panels, with the latest setting of each predictor."""
    wanted = {
        rule: [
            [(repeat, digest(scored_columns(panel))) for panel in rule.scored_panels(fit)]
            for repeat, fit in enumerate(run.fits_for(rule))
        ]
        for rule in run.rules
    }
    panels = {key for repeats in wanted.values() for keys in repeats for key in keys}
    ours = [e for e in scored if (e.context.repeat, e.inputs.columns) in panels]
    evaluations: dict[tuple[PanelRule, str], Any] = {}
    variant = run.variant
    for records in partition(ours, lambda record: record.inputs.classifier):
        name, setting = records[-1].inputs.classifier, records[-1].context.setting
        alike = (
            r for r in records if r.context.setting == setting and run.metric in r.result.metrics
        )
        by_panel = {
            (record.context.repeat, record.inputs.columns): record.result for record in alike
        }
        for rule, repeats in wanted.items():
            whole = list(takewhile(lambda keys: all(map(by_panel.__contains__, keys)), repeats))  # noqa: B023
            is_taken = any(c.size == rule.size and n == name for c, n in evaluations)
            if whole and not is_taken:
                found = [by_panel[key] for keys in whole for key in keys]
                evaluations[rule, name] = by_repeat(found, len(whole))
                variant = joined_variant(variant, setting)
    return replace(run, evaluations=evaluations, variant=variant)


def _serves(fit: SelectionRecord, rule: PanelRule) -> bool:
    k = fit.inputs.k
    return k is None or (k >= rule.size if fit.context.ranking == "prefix" else k == rule.size)


def _leading(values: Mapping[Key, Value], keys: Iterable[Key]) -> list[Value]:
    """Return the values before the first gap: repeats pair up across methods only from the first
    on."""
    return [values[key] for key in takewhile(values.__contains__, keys)]


def _setting(fit: SelectionRecord) -> str:
    inputs = fit.inputs
    parts = [inputs.revision, inputs.params, inputs.tuning, inputs.covariates, inputs.centred]
    return json.dumps([*parts, fit.context.shortcuts], sort_keys=True)
