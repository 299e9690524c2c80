"""What is done about findings: act where the values prove it, and refuse once for the rest."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from fsbench.core.errors import InputError, warn
from fsbench.core.matrices import Matrix, is_sparse
from fsbench.data.assembly.codes import blanked
from fsbench.data.canonical import canonical_values, code_groups
from fsbench.data.checks.class_sizes import IMBALANCE
from fsbench.data.checks.equal_rows import shared_rows
from fsbench.data.checks.finding import Action, Finding
from fsbench.data.checks.groups import joined
from fsbench.data.checks.registry import ON_READING, ON_STUDYING
from fsbench.data.checks.table import Table
from fsbench.data.dataset import Dataset
from fsbench.data.raw_table import numbered_names
from fsbench.data.summary import DatasetSummary

_cautions = WeakKeyDictionary[Dataset, list[Finding]]()  # finding them reads the whole table


class Refusal(InputError):
    """The findings that only a table's owner can settle."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        return " Also: ".join(each.message for each in self.findings)


def checked(table: Table) -> Dataset:
    """Return the data set with every finding acted on and recorded, or refuse it."""
    findings = []
    for check in ON_READING:
        found = _unless_allowed(check.find(table), table.data)
        if found:
            table = replace(table, data=_acted_on(table.data, found))
        findings += found
    findings = _merged(findings)
    refuse([each for each in findings if each.kind.action is Action.REFUSE])
    for finding in findings:
        if not finding.is_caution:
            warn(finding.message)
    indicators = [table.data.feature_names[j] for own in table.categories.values() for j in own]
    return replace(table.data, findings=findings, spared={*table.data.spared, *indicators})


def findings_in(data: Dataset, *, is_by_accuracy: bool = True) -> list[Finding]:
    """Return what was found when the data set was read, and the cautions about it as a whole."""
    if isinstance(data, DatasetSummary) or not len(data.y):
        return []
    if data not in _cautions:
        table = Table(data)
        found = (each for check in ON_STUDYING for each in check.find(table))
        _cautions[data] = _unless_allowed(found, data)
    findings = (*data.findings, *_cautions[data])
    return [each for each in findings if is_by_accuracy or each.kind != IMBALANCE]


def warn_of_cautions(data: Dataset, findings: Iterable[Finding]) -> None:
    """Say what may still spoil the study. What was acted on was said when the table was read."""
    for finding in findings:
        if finding.is_caution:
            warn(f"{data.name}: {finding.message}")


def refuse(findings: Sequence[Finding]) -> None:
    if findings:
        raise Refusal(findings)


def refuse_shared_rows(first: Dataset, second: Dataset) -> None:
    """Refuse a cohort that repeats rows of another. Both have the same features."""
    refuse(_unless_allowed(shared_rows(first, second), first))


def _unless_allowed(findings: Iterable[Finding], data: Dataset) -> list[Finding]:
    return [each for each in findings if each.kind.name not in data.options.allow]


def _merged(findings: Sequence[Finding]) -> list[Finding]:
    """Return them with one finding for all the columns that were left out for one reason."""
    merged: dict[object, Finding] = {}
    for each in findings:
        key = each.kind if each.kind.action is Action.LEAVE_OUT else each
        if earlier := merged.get(key):
            columns = [*earlier.columns, *each.columns]
            each = Finding(each.kind, len(columns), min(earlier.evidence, each.evidence), columns)
        merged[key] = each
    return list(merged.values())


def _acted_on(data: Dataset, findings: Sequence[Finding]) -> Dataset:
    """Act on one check's findings. Columns go last and together, since the others then move up.

    The columns of a refusal go too, so that no later check lists them again.
    """
    for finding in findings:
        if act := ACTIONS.get(finding.kind.action):
            data = act(data, finding)
    unwanted = (Action.LEAVE_OUT, Action.REFUSE)
    return _without(data, [f for f in findings if f.features and f.kind.action in unwanted])


def _without(data: Dataset, findings: Sequence[Finding]) -> Dataset:
    if not (columns := sorted({feature for each in findings for feature in each.features})):
        return data
    if len(columns) == data.shape[1]:
        raise InputError(f"No feature would be left. {' '.join(f.message for f in findings)}")
    if data.feature_names == numbered_names(data.shape[1]):
        # A column without a name is known by its place, so the others must not move up.
        kept = replace(data, values=_emptied(data.values, columns))
    else:
        kept = data.on_columns(np.delete(np.arange(data.shape[1]), columns))
    reasons = {name: each.kind.summary for each in findings for name in each.columns}
    return replace(
        kept, values=canonical_values(kept.values), left_out={**data.left_out, **reasons}
    )


def _emptied(X: Matrix, columns: list[int]) -> Matrix:
    """Return a copy with zeros in these columns, which then tell nothing and rank last."""
    X = X.copy()
    if is_sparse(X):
        X.data[np.isin(X.indices, columns)] = 0
    else:
        X[:, columns] = 0
    return X


def _with_missing(data: Dataset, finding: Finding) -> Dataset:
    """Blank a code, and name it in the options, so that new samples are read alike."""
    code = finding.details["code"]
    options = replace(data.options, missing=[*data.options.missing, code])
    return replace(data, values=blanked(data.values.copy(), [], [code]), options=options)


def _with_spared(data: Dataset, finding: Finding) -> Dataset:
    return replace(data, spared={*data.spared, *finding.columns})


def _with_groups(data: Dataset, finding: Finding) -> Dataset:
    """Put each pair of rows in one group, and keep the groups that there are whole."""
    assert finding.pairs is not None
    n = data.shape[0]
    own = joined(finding.pairs, n)
    if data.groups is None:
        ids = finding.details.get("ids")  # a column of subjects gives what --groups COL would
        groups, names = code_groups(ids) if ids else (own, [])
        return replace(data, groups=groups, group_names=names)
    groups = joined(data.groups[finding.pairs], data.groups.max() + 1)
    first_members = np.unique(groups, return_index=True)[1]  # whose names the merged groups keep
    groups = (first_members[groups] if data.group_names else groups)[data.groups]
    largest = max(np.bincount(codes).max() for codes in (own, data.groups))
    if np.bincount(groups).max() > max(n / 2, largest):
        raise InputError(
            f"The table has {finding.kind.summary} in different groups, which would chain most "
            "rows into one group; name the subjects with --groups COL, or give --allow "
            f"{finding.kind.name}."
        )
    return replace(data, groups=groups)


ACTIONS: dict[Action, Callable[[Dataset, Finding], Dataset]] = {
    Action.READ_AS_MISSING: _with_missing,
    Action.SPARE: _with_spared,
    Action.GROUP: _with_groups,
}
