"""From the cells of the outcome's columns to its target."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.wording import counted, listed, quoted
from fsbench.data.assembly.events import read_events
from fsbench.data.canonical import NUMBER, code_classes
from fsbench.data.options import ReadOptions
from fsbench.data.readers.cells.levels import named_levels
from fsbench.data.readers.cells.numbers import decimal_mark, parse_cells
from fsbench.outcomes.registry import CONTINUOUS, SURVIVAL
from fsbench.outcomes.survival import survival_array
from fsbench.outcomes.target import Target

MOST_FRACTIONAL_CLASSES, MOST_THIN_CLASSES, THIN = 20, 15, 10
FEWEST_EVENTS, FEWEST_MEASURED = 5, 6
DATE = re.compile(r"\d{1,4}([-/.])(\d{1,2}|[A-Za-z]{3})\1\d{1,4}([ T].*)?")
# Durations begin near zero. Whole numbers that all lie in one of these ranges are dates.
DATE_RANGES = {
    "calendar years": (1900, 2100),
    "dates, as R, SAS and Excel count days": (10_000, 55_000),
    "dates written as YYYYMMDD": (19000101, 21001231),
    "dates, as POSIX counts seconds": (3e8, 4e9),
}
FROM_DATES = "give the time since diagnosis or entry, which is the difference of two dates"


def check_outcome_options(options: ReadOptions) -> None:
    allowed = ("survival",) if options.time else ("classes", "continuous")
    if bool(options.time) != bool(options.event) or (options.time and options.target):
        raise InputError("A survival outcome takes both --time and --event, and no --target.")
    if options.outcome and options.outcome.casefold() not in allowed:
        raise InputError(
            f"--outcome is {options.outcome!r}; give classes or continuous with --target, or for "
            "survival --time and --event."
        )


def read_outcome(columns: dict[str, list[str]], options: ReadOptions, *, to_learn: bool) -> Target:
    """Return the target. A cohort that is only scored may be small, or of one class."""
    target = _target_of(columns, options, to_learn=to_learn)
    if options.positive is None or not to_learn:  # a scored cohort follows the one that trained
        return target
    if target.positive is None:
        raise InputError(
            f"--positive needs two classes, but {target.column!r} has {target.summary()}; leave it "
            "out, or pick two classes with --where."
        )
    names = list(target.class_names)
    meant = set[str]().union(*named_levels(options.positive, names).values())
    if options.positive in names:
        meant = {options.positive}
    if len(meant) != 1:
        raise InputError(f"--positive is {options.positive!r}; give one of {listed(names)}.")
    return replace(target, positive=names.index(meant.pop()))


def _target_of(columns: dict[str, list[str]], options: ReadOptions, *, to_learn: bool) -> Target:
    (name, cells), *event = columns.items()
    if event:
        times = _times(name, cells)
        if to_learn and name not in options.allow:
            _refuse_date_numbers(name, times)
        y = survival_array(read_events(*event[0], options.event or "", to_learn=to_learn), times)
        if to_learn and (count := int(y["event"].sum())) < FEWEST_EVENTS:
            raise InputError(
                f"Column {event[0][0]!r} has {counted(count, 'event') if count else 'no events'}, "
                f"and at least {FEWEST_EVENTS} are needed; check --event, which takes COL=VALUE."
            )
        return Target(SURVIVAL, y, column=name, event=options.event or "")
    kind = (options.outcome or "").casefold()
    if kind == "continuous":
        y = _numbers(name, cells, "leave out --outcome continuous if these are classes")
        if to_learn and np.ptp(y) == 0:
            raise InputError(
                f"Column {name!r} is constant at {y[0]:g}, so there is nothing to predict; check "
                "--target."
            )
        if to_learn and len(y) < FEWEST_MEASURED:
            raise InputError(
                f"Column {name!r} has only {counted(len(y), 'value')}; at least {FEWEST_MEASURED} "
                "are needed."
            )
        return Target(CONTINUOUS, y, column=name)
    y, class_names = code_classes(cells)
    if to_learn:
        _refuse_unusable_classes(name, class_names, np.bincount(y), is_insisted=kind == "classes")
    return Target.of_classes(y, class_names, name)


def _refuse_unusable_classes(
    column: str, names: list[str], counts: np.ndarray, *, is_insisted: bool
) -> None:
    if len(names) == 1:
        raise InputError(
            f"Column {column!r} has only one class, {listed(names)}; selecting features "
            "needs at least two classes, so check --target."
        )
    if is_insisted:
        return
    is_numeric = all(NUMBER.fullmatch(name.replace(",", ".")) for name in names)
    is_fractional = is_numeric and bool(re.search("[.,]", "".join(names)))
    is_ragged = counts.max() >= 3 * counts.min() and np.quantile(counts, 0.25) < THIN
    is_measured = is_fractional and len(names) > MOST_FRACTIONAL_CLASSES
    is_measured |= (
        is_numeric and len(names) > MOST_THIN_CLASSES and bool(is_ragged or counts.max() < 3)
    )
    if is_measured or 3 * len(names) > 2 * counts.sum():
        way_out = "give --outcome continuous" if is_numeric else "check --target"
        raise InputError(
            f"Column {column!r} has {len(names)} distinct values in {counts.sum()} samples, so it "
            f"looks like a continuous measurement or an id; {way_out}, or --outcome classes if "
            "they really are classes."
        )
    if is_fractional and len(names) > 5:
        raise InputError(
            f"Column {column!r} holds {len(names)} different numbers, some with fractions; give "
            "--outcome continuous for regression, or --outcome classes."
        )


def _numbers(column: str, cells: Sequence[str], advice: str) -> np.ndarray:
    values, _ = parse_cells(
        cells,
        decimal_mark(
            ((f"Column {column!r}", [c]) for c in cells), ";" if "," in "".join(cells) else ""
        ),
    )
    for row in np.flatnonzero(~np.isfinite(values)):
        raise InputError(
            f"Column {column!r} holds {quoted(cells[int(row)])}, which is not a finite number; "
            f"correct or empty the cell, or {advice}."
        )
    return values + 0.0


def _times(column: str, cells: Sequence[str]) -> np.ndarray:
    if date := next(filter(DATE.fullmatch, cells), None):
        raise InputError(f"Column {column!r} holds dates, such as {quoted(date)}; {FROM_DATES}.")
    times = _numbers(column, cells, "give times as numbers, such as days since diagnosis")
    if negative := [cells[row] for row in np.flatnonzero(times < 0).tolist()]:
        raise InputError(
            f"Column {column!r} has {counted(len(negative), 'negative time')}, such as "
            f"{negative[0]}; correct or empty those cells."
        )
    if len(times) > 1 and np.ptp(times) == 0:
        raise InputError(f"Column {column!r} is constant at {times[0]:g}; check --time.")
    return times


def _refuse_date_numbers(column: str, times: np.ndarray) -> None:
    for kind, (first, last) in DATE_RANGES.items():
        if first <= times.min() and times.max() <= last and (times == times.round()).all():
            raise InputError(
                f"Column {column!r} runs from {times.min():.0f} to {times.max():.0f}, which look "
                f"like {kind}; {FROM_DATES}, or --allow {column!r} if they are durations."
            )


def options_for(target: Target, options: ReadOptions) -> ReadOptions:
    """Return the options that read other samples' labels as this target's were read."""
    if target.outcome is SURVIVAL:
        time = options.time or options.target or target.column
        event = options.event or target.event
        if event == target.event_column:  # naming the column alone keeps its coding
            event = target.event
        return replace(options, target=None, time=time, event=event)
    return replace(options, outcome=None if options.time else target.outcome.name)
