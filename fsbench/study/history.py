"""Runs rebuilt from the records themselves, whichever release wrote them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count, takewhile
from typing import TypeVar

from fsbench.core.errors import InputError, warn
from fsbench.core.grouping import partition
from fsbench.core.seeds import digest
from fsbench.data.options import DataSpec
from fsbench.protocols.base import Holdout
from fsbench.protocols.splitting import Shares
from fsbench.store.files import Store
from fsbench.store.records import EvaluationRecord, Record, SelectionRecord
from fsbench.study.cuts import Cut, cuts_for
from fsbench.study.jobs import scored_columns
from fsbench.study.plan import joined_variant, load_subject, panel_sizes
from fsbench.study.results import Run
from fsbench.study.run_spec import Subject
from fsbench.study.spec import Study

Key = TypeVar("Key")
Kept = TypeVar("Kept", bound=Record)


def read_history(store: Store) -> tuple[list[SelectionRecord], list[EvaluationRecord]]:
    """Every record, oldest first."""

    def by_age(records: Iterable[Kept]) -> list[Kept]:
        return sorted(records, key=lambda record: record.result.created)

    return (
        by_age(map(SelectionRecord.parse, store.records("selections"))),
        by_age(map(EvaluationRecord.parse, store.records("evaluations"))),
    )


def stored_runs(
    study: Study, fits: Sequence[SelectionRecord], evaluations: Sequence[EvaluationRecord]
) -> tuple[Subject, list[Run]]:
    """The runs under one data set's name. Where it was stored in several ways, the latest wins."""
    subject = load_subject(DataSpec(**fits[-1].context.source or {}), study)
    data = subject.data
    current = [fit for fit in fits if fit.inputs.data == data.digest]
    if not current:
        raise InputError("Its contents have changed since its runs were stored; run them again.")
    shares = current[-1].context.shares
    subject = replace(subject, protocol=Holdout(Shares(*shares), study.seed))
    current = [fit for fit in current if fit.context.shares == shares]
    if len(current) < len(fits):
        warn(f"Some runs on {data.name} are left out: they have other contents or splits.")
    ours = data.digest, digest(data.covariates)
    scored = [e for e in evaluations if (e.inputs.data, e.inputs.covariates) == ours]
    by_run = partition(current, lambda fit: (fit.inputs.method, fit.context.variant))
    latest = ([f for f in same if _setting(f) == _setting(same[-1])] for same in by_run)
    return subject, [run for same in latest if (run := _run(study, subject, same, scored))]


def _run(
    study: Study,
    subject: Subject,
    fits: Sequence[SelectionRecord],
    scored: Sequence[EvaluationRecord],
) -> Run | None:
    data, inputs, context = subject.data, fits[-1].inputs, fits[-1].context
    asked = study.model_fields_set
    sizes = set(panel_sizes(study, data))
    if context.ranking == "per_k" and not study.top:
        sizes |= {fit.inputs.k for fit in fits if fit.inputs.k}
    scored_sizes = set() if "top" in asked else {record.context.top for record in scored}
    selections = {}
    for cut in cuts_for(inputs.method, sizes | scored_sizes, data.X.shape[1]):
        serving = {fit.context.repeat: fit for fit in fits if _serves(fit, cut)}
        if found := _leading(serving, range(study.repeats) if "repeats" in asked else count()):
            selections[cut] = [record.result for record in found]
    if not selections:
        return None
    run = Run(
        data,
        inputs.method,
        context.variant,
        inputs.params,
        context.citation,
        subject.protocol.shares,
        [subject.split(repeat) for repeat in range(max(map(len, selections.values())))],
        list(selections),
        context.shortcuts,
        selections,
    )
    if not asked & {"top", "classifiers"}:
        run = _with_evaluations(run, scored)
    kept = {cut for cut, _ in run.evaluations} or cuts_for(inputs.method, sizes, data.X.shape[1])
    cuts = [cut for cut in run.cuts if cut in kept]
    return replace(run, cuts=cuts, selections={c: selections[c] for c in cuts}) if cuts else None


def _with_evaluations(run: Run, scored: Sequence[EvaluationRecord]) -> Run:
    """Those made for this run's panels, with the latest setting of each predictor."""
    wanted = {
        cut: [
            (split.digest, digest(scored_columns(panel)))
            for split, panel in zip(run.splits, run.panels(cut), strict=False)
        ]
        for cut in run.cuts
    }
    panels = {key for keys in wanted.values() for key in keys}
    ours = [e for e in scored if (e.inputs.split, e.inputs.columns) in panels]
    evaluations, variant = {}, run.variant
    for records in partition(ours, lambda record: record.inputs.classifier):
        name, setting = records[-1].inputs.classifier, records[-1].context.setting
        alike = (record for record in records if record.context.setting == setting)
        by_panel = {(record.inputs.split, record.inputs.columns): record for record in alike}
        for cut, keys in wanted.items():
            if found := _leading(by_panel, keys):
                evaluations[cut, name] = [record.result for record in found]
                variant = joined_variant(variant, setting)
    return replace(run, evaluations=evaluations, variant=variant)


def _serves(fit: SelectionRecord, cut: Cut) -> bool:
    k = fit.inputs.k
    return k is None or (k >= cut.size if fit.context.ranking == "prefix" else k == cut.size)


def _leading(records: Mapping[Key, Kept], keys: Iterable[Key]) -> list[Kept]:
    """The records before the first gap: repeats pair up across methods only from the first on."""
    return [records[key] for key in takewhile(records.__contains__, keys)]


def _setting(fit: SelectionRecord) -> str:
    parts = [fit.inputs.revision, fit.inputs.params, fit.inputs.tuning, fit.context.shortcuts]
    return json.dumps(parts, sort_keys=True)
