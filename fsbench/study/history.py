"""Results rebuilt from the records themselves, whichever release wrote them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, takewhile
from typing import Any, TypeVar

from fsbench.core.errors import FsbenchError, InputError, warn
from fsbench.core.files import runs_folder
from fsbench.core.grouping import partition
from fsbench.core.seeds import digest
from fsbench.protocols.splitting import Shares
from fsbench.store import Record, Store
from fsbench.study.descriptions import Method
from fsbench.study.from_records import evaluation_of, selection_of
from fsbench.study.jobs import columns_of
from fsbench.study.plan import (
    Plan,
    Subject,
    joined_variant,
    load_subject,
    panel_sizes,
    plan_classifiers,
)
from fsbench.study.results import Results, Run
from fsbench.study.session import Resources, gather, open_runner, run_study
from fsbench.study.spec import DataSpec, MethodSpec, Study

Item = TypeVar("Item")

NOTHING_STORED = "Nothing is stored for this seed yet; give --method and --data."


def compare_study(study: Study, resources: Resources) -> Results:
    """Run a study, taking from the store whatever it leaves unsaid."""
    if study.data:
        methods = study.methods or (MethodSpec(name="sabce"),)
        return run_study(study.model_copy(update={"methods": methods}), resources)
    selections = Store(runs_folder()).records("selections")
    records = [r for r in selections if _context(r)["source"] and _context(r)["seed"] == study.seed]
    if not records:
        raise InputError(NOTHING_STORED)
    # Where a name was stored in several ways, the latest stands for it.
    records.sort(key=lambda record: record.about["created"])
    by_data = partition(records, lambda record: _context(record)["data"])
    if study.methods:
        data = tuple(DataSpec(**_context(of_data[-1])["source"]) for of_data in by_data)
        return run_study(study.model_copy(update={"data": data}), resources)
    if study.set or study.sweep or study.preset or study.tune or study.train_share:
        raise InputError("Stored runs are reported as they are; to change them, give --method.")
    return _report_stored(study, resources, by_data)


def _report_stored(study: Study, resources: Resources, by_data: list[list[Record]]) -> Results:
    """Only runs without any stored score, and cells asked for by name, are evaluated."""
    plans: list[Plan] = []
    not_run = {}
    with open_runner(resources) as runner:
        evaluations = sorted(runner.store.records("evaluations"), key=lambda r: r.about["created"])
        for records in by_data:
            try:
                plans += _plans_of_data(study, records, evaluations)
            except FsbenchError as error:
                not_run[_context(records[0])["data"]] = str(error)
                warn(f"{_context(records[0])['data']} is left out: {error}")
        if not plans:
            raise InputError("None of the stored data sets can be read; see the warnings above.")
        runner.evaluate([plan for plan in plans if not plan.run.evaluations])
        used = [*evaluations, *(record for records in by_data for record in records)]
        runner.used |= {record.key: record.about["created"] for record in used}
    return gather(study, plans, runner, not_run)


def _plans_of_data(study: Study, records: list[Record], evaluations: list[Record]) -> list[Plan]:
    latest = _context(records[-1])
    subject = load_subject(DataSpec(**latest["source"]), study)
    current = [r for r in records if r.about["inputs"]["data"] == subject.data.digest]
    if not current:
        raise InputError("Its contents have changed since its runs were stored; run them again.")
    subject = replace(subject, shares=Shares(*_context(current[-1])["shares"]))
    current = [r for r in current if Shares(*_context(r)["shares"]) == subject.shares]
    if len(current) < len(records):
        warn(f"Some runs on {latest['data']} are left out: they have other contents or splits.")
    inputs = {"data": subject.data.digest, "covariates": digest(subject.data.covariates)}
    scored = [r for r in evaluations if inputs.items() <= r.about["inputs"].items()]
    plans = []
    for of_run in partition(
        current, lambda r: (r.about["inputs"]["method"], _context(r)["variant"])
    ):
        setting = _setting(of_run[-1])
        if plan := _plan(study, subject, [r for r in of_run if _setting(r) == setting], scored):
            plans.append(plan)
    return plans


def _plan(
    study: Study, subject: Subject, records: list[Record], scored: list[Record]
) -> Plan | None:
    data, inputs, context = subject.data, records[-1].about["inputs"], _context(records[-1])
    name, ranking = inputs["method"], context["ranking"]
    run = Run(
        data, name, context["variant"], inputs["params"], context["citation"], subject.shares, []
    )
    run.shortcuts = context["shortcuts"]
    asked = {"top", "classifiers"} & study.model_fields_set
    usual = [data.X.shape[1]] if name == "all" else panel_sizes(study, data)
    stored_sizes = (
        set() if name == "all" or "top" in asked else {_context(r)["top"] for r in scored}
    )
    own_sizes = (
        {r.about["inputs"]["k"] for r in records} if ranking == "per_k" and not study.top else set()
    )
    most = study.repeats if "repeats" in study.model_fields_set else None
    for top in sorted({*usual, *stored_sizes, *own_sizes}):
        by_repeat = {_context(r)["repeat"]: r for r in records if _serves(r, top)}
        if fits := _leading(by_repeat.get(repeat) for repeat in count())[:most]:
            run.selections[top] = [selection_of(record, data) for record in fits]
    if not run.selections:
        return None
    run.splits = subject.splits(max(map(len, run.selections.values())))
    if not asked:
        _attach_evaluations(run, scored)
    kept = {top for top, _ in run.evaluations} or {*usual, *own_sizes}
    run.selections = {top: fits for top, fits in run.selections.items() if top in kept}
    names = tuple(dict.fromkeys(classifier for _, classifier in run.evaluations))
    classifiers = plan_classifiers(
        study.model_copy(update={"classifiers": names or study.classifiers}), data
    )
    method = Method(name, "", {}, inputs["revision"], ranking, False, "", "", {}, {}, [])
    return Plan(run, subject, method, {}, list(run.selections), classifiers)


def _attach_evaluations(run: Run, scored: Sequence[Record]) -> None:
    """Those made for this run's panels, with the latest setting of the ANN that they have."""
    wanted = {
        top: [
            (s.digest, digest(columns_of(f.order, top)))
            for s, f in zip(run.splits, fits, strict=False)
        ]
        for top, fits in run.selections.items()
    }
    panels = {key for keys in wanted.values() for key in keys}
    ours = [record for record in scored if _panel_key(record) in panels]
    for records in partition(ours, lambda record: record.about["inputs"]["classifier"]):
        name, setting = records[-1].about["inputs"]["classifier"], _context(records[-1])["setting"]
        by_panel = {_panel_key(r): r for r in records if _context(r)["setting"] == setting}
        for top, keys in wanted.items():
            if found := _leading(by_panel.get(key) for key in keys):
                run.evaluations[top, name] = [evaluation_of(record) for record in found]
                run.variant = joined_variant(run.variant, setting)


def _panel_key(record: Record) -> tuple[str, str]:
    return record.about["inputs"]["split"], record.about["inputs"]["columns"]


def _serves(record: Record, top: int) -> bool:
    k = record.about["inputs"]["k"]
    return k is None or (k >= top if _context(record)["ranking"] == "prefix" else k == top)


def _leading(items: Iterable[Item | None]) -> list[Item]:
    """The items before the first gap: repeats pair up across methods only from the first on."""
    present: Iterator[Any] = takewhile(lambda item: item is not None, items)
    return list(present)


def _setting(record: Record) -> str:
    inputs = record.about["inputs"]
    parts = [inputs["revision"], inputs["params"], inputs["tuning"], _context(record)["shortcuts"]]
    return json.dumps(parts, sort_keys=True)


def _context(record: Record) -> dict[str, Any]:
    return record.about["context"]
