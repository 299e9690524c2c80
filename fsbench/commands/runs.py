"""Listing and deleting what is stored."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fsbench.core.files import PARTIAL_PREFIX, runs_folder
from fsbench.core.grouping import partition
from fsbench.core.seeds import digest
from fsbench.core.text import folded
from fsbench.store.files import Store
from fsbench.store.records import EvaluationRecord, Record, SelectionRecord
from fsbench.study.cuts import cuts_for
from fsbench.study.history import read_history
from fsbench.study.jobs import scored_columns

COLUMNS = ("data", "method", "variant", "seed", "fits", "evaluations", "megabytes")
SECONDS_UNTIL_ABANDONED = 600


@dataclass(frozen=True)
class Filter:
    data: list[str]
    methods: list[str]
    variant: str | None

    @property
    def is_empty(self) -> bool:
        return not self.data and not self.methods and self.variant is None

    def matches(self, row: dict[str, Any]) -> bool:
        data = {folded(s) for name in self.data for s in (name, Path(name).name.partition(".")[0])}
        return (
            (not data or folded(row["data"]) in data)
            and (not self.methods or folded(row["method"]) in map(folded, self.methods))
            and self.variant in (None, row["variant"])
        )


@dataclass(frozen=True)
class Listed:
    row: dict[str, Any]
    files: set[Path]


def list_runs(wanted: Filter) -> list[dict[str, Any]]:
    return [entry.row for entry in _entries() if wanted.matches(entry.row)]


def delete_runs(wanted: Filter) -> list[dict[str, Any]]:
    """An evaluation that a remaining run shares is kept."""
    entries = _entries()
    kept = {file for entry in entries if not wanted.matches(entry.row) for file in entry.files}
    doomed = [entry for entry in entries if wanted.matches(entry.row)]
    for file in {file for entry in doomed for file in entry.files} - kept:
        file.unlink(missing_ok=True)
    return [entry.row for entry in doomed]


def _entries() -> list[Listed]:
    store = Store(runs_folder())
    selections, evaluations = read_history(store)
    by_repeat = {_repeat(records[0]): records for records in partition(evaluations, _repeat)}
    entries, owned = [], set()

    def add(names: tuple[Any, ...], fits: Sequence[Record], scored: Sequence[Record]) -> None:
        files = {store.path(each.inputs.kind, each.inputs.key) for each in (*fits, *scored)}
        entries.append(_entry((*names, len(fits), len(scored)), files))

    for fits in partition(selections, _names):
        scored = {
            e.inputs.key: e for f in fits for e in by_repeat.get(_repeat(f), ()) if _scores(e, f)
        }
        owned |= set(scored)
        add(_names(fits[0]), fits, list(scored.values()))
    for others in partition((e for e in evaluations if e.inputs.key not in owned), _names):
        add(_names(others[0]), [], others)
    if waste := _waste(store.folder):
        entries.append(_entry(("", "(damaged or unfinished files)", "", None, 0, 0), waste))
    return sorted(entries, key=lambda entry: [str(value) for value in entry.row.values()])


def _entry(values: tuple[Any, ...], files: set[Path]) -> Listed:
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    return Listed(dict(zip(COLUMNS, (*values, megabytes), strict=True)), files)


def _names(record: Record) -> tuple[str, str, str, int]:
    context, method = record.context, getattr(record.inputs, "method", "(other panels)")
    return context.data, method, context.variant, context.seed


def _repeat(record: Record) -> tuple[str, int, int]:
    return record.inputs.data, record.context.seed, record.context.repeat


def _scores(evaluation: EvaluationRecord, fit: SelectionRecord) -> bool:
    d = len(fit.result.order)
    (cut,) = cuts_for(fit.inputs.method, [evaluation.context.top], d)
    if cut.selects and cut.size == d:
        return False  # every order has the same whole set
    return digest(scored_columns(cut.panel(fit.result))) == evaluation.inputs.columns


def _waste(folder: Path) -> set[Path]:
    abandoned = time.time() - SECONDS_UNTIL_ABANDONED
    partial = {p for p in folder.glob(f"*/{PARTIAL_PREFIX}*") if p.stat().st_mtime < abandoned}
    return partial | set(folder.glob("*/*.damaged"))
