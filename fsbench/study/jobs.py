"""The cells of a study: what each is computed from, and the key that it is stored under."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from fsbench.core.seeds import derive_seed, digest
from fsbench.predictors.registry import Classifier
from fsbench.protocols.splitting import Split, sample_rows
from fsbench.store import Kind
from fsbench.study.descriptions import Method
from fsbench.study.parameters import canonical
from fsbench.study.plan import Plan, Tuning

SHALLOWEST_PREFIX = 64


@dataclass(frozen=True)
class Cell:
    inputs: Mapping[str, Any]  # all that decides the result, and so the key
    context: Mapping[str, Any]  # names for listing what is stored; no part of the key
    split: Split
    seed: int

    kind: ClassVar[Kind]

    @cached_property
    def key(self) -> str:
        return digest(self.kind, self.inputs)


@dataclass(frozen=True)
class SelectionCell(Cell):
    method: Method
    params: Mapping[str, Any]
    k: int | None
    tuning: Tuning | None

    kind = "selections"


@dataclass(frozen=True)
class EvaluationCell(Cell):
    columns: np.ndarray
    classifier: Classifier
    is_tuned: bool

    kind = "evaluations"


def fitted_size(plan: Plan, top: int) -> int | None:
    """The K that a method is fitted for; None where one fit serves every K."""
    if plan.method.ranking == "prefix":
        depth = max(SHALLOWEST_PREFIX, 1 << (max(plan.sizes) - 1).bit_length())
        return min(depth, plan.run.data.X.shape[1])
    return top if plan.method.ranking == "per_k" else None


def selection_cell(plan: Plan, repeat: int, k: int | None) -> SelectionCell:
    run, subject, method = plan.run, plan.subject, plan.method
    split = run.splits[repeat]
    rows_seed = derive_seed(subject.seed, repeat, "max_rows")
    split = replace(split, train=sample_rows(run.data.y, split.train, plan.max_rows, rows_seed))
    seed = derive_seed(subject.seed, repeat, method.name, "select")
    inputs = {
        "data": run.data.digest,
        "split": split.digest,
        "method": method.name,
        "revision": method.revision,
        "seed": seed,
        "params": {name: canonical(value) for name, value in run.params.items()},
        "k": k,
        "tuning": asdict(plan.tuning) if plan.tuning else None,
    }
    context = _context(plan, repeat) | {"variant": plan.own_variant, "shortcuts": run.shortcuts}
    context |= {"ranking": method.ranking, "citation": method.citation}
    return SelectionCell(inputs, context, split, seed, method, plan.params, k, plan.tuning)


def evaluation_cell(plan: Plan, repeat: int, top: int, name: str) -> EvaluationCell:
    """Its key and seed leave the method out, so equal panels are scored once, and alike."""
    data, split = plan.run.data, plan.run.splits[repeat]
    columns = columns_of(plan.run.selections[top][repeat].order, top)
    classifier = plan.classifiers[name].settled(len(split.train), top == data.X.shape[1])
    seed = derive_seed(plan.subject.seed, repeat, name, "evaluate")
    is_tuned = plan.tunes_ann and name == "ann"
    inputs = {
        "data": data.digest,
        "split": split.digest,
        "columns": digest(columns),
        "covariates": digest(data.covariates),
        "classifier": name,
        "revision": classifier.revision,
        "seed": seed,
        "params": asdict(classifier),
        "tuned": is_tuned,
    }
    context = _context(plan, repeat) | {
        "top": top,
        "setting": plan.ann_setting if name == "ann" else [],
    }
    return EvaluationCell(inputs, context, split, seed, columns, classifier, is_tuned)


def columns_of(order: np.ndarray, top: int) -> np.ndarray:
    """Sorted, so that a panel's score does not depend on the order within it."""
    return np.sort(order[:top]).astype(np.int64)


def _context(plan: Plan, repeat: int) -> dict[str, Any]:
    subject = plan.subject
    return {
        "data": subject.data.name,
        "source": subject.stored_source,
        "shares": [subject.shares.train, subject.shares.validation],
        "seed": subject.seed,
        "repeat": repeat,
    }
