"""A paper's claims, and the rules by which each is judged."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fsbench.analysis.statistics import Estimate, corrected_mean
from fsbench.report.phrases import listing, number, span

HELD, IN_PART, FAILED, OPEN = "Held", "Held in part", "Did not hold", "Not settled"
MARGIN = 2  # points that an accuracy may lie under the published one
RULES = f"""Each data set, panel size or rival is one case, which is **for** the claim, **against**
it or **open**. A claim **held** if every case is for it, and **held in part** if some are. It **did
not hold** if some are against it and none is for it. It is **not settled** if every case is open,
or if what we ran is not what the paper claims; its row then says what is missing.

Brackets hold 95% confidence intervals, not adjusted for the number of cases. A published accuracy
is reproduced if our whole interval lies above it less {MARGIN} points, and contradicted if the
whole interval lies below that. This interval is Student's over the random splits of one table.

A lead is paired by split, and counts if its whole interval lies above 0. Since it speaks of new
samples, its interval is the corrected resampled t, which stays wide on a small table however many
splits are made. So an open lead is no evidence against the paper."""
SOURCE = """`python -m benchmarks claims` writes this page from the CSV files of the pages that it
links, which state their repeats, machines and commands."""

Case = bool | None  # for the claim, against it, or open


class Claim(NamedTuple):
    text: str
    settings: str  # whose
    published: str
    ours: str = "–"
    cases: Sequence[Case] = ()
    missing: str = ""  # what a verdict on the paper needs, whatever the cases say
    lacking: str = "more splits"  # what the open cases need

    @property
    def verdict(self) -> str:
        if self.missing or all(case is None for case in self.cases):
            return OPEN
        if all(self.cases):
            return HELD
        return IN_PART if any(self.cases) else FAILED


def read(folder: Path, name: str) -> pd.DataFrame:
    words = {"variant": "", "shortcuts": ""}
    return pd.read_csv(folder / f"{name}.csv", dtype=dict.fromkeys(words, str)).fillna(words)


def figures(values: Iterable[float], form: str = ".1f") -> str:
    return ", ".join(number(value, form) for value in values)


def intervals(estimates: Iterable[Estimate], form: str = ".1f") -> str:
    def one(each: Estimate) -> str:
        doubt = "one run" if math.isnan(each.low) else span(each.low, each.high, form)
        return f"{number(each.value, form)} ({doubt})"

    return "<br>".join(map(one, estimates))


def percentages(estimates: Iterable[Estimate]) -> str:
    """Return scores with their intervals, which end at 0 and 100."""
    return intervals(
        replace(each, low=max(each.low, 0), high=min(each.high, 100)) for each in estimates
    )


def paired_lead(first: pd.Series, second: pd.Series, split: str) -> Estimate:
    """Return one run's scores less another's on the same splits, with the corrected t."""
    train, *_, test = map(float, split.split(":"))
    return corrected_mean((first - second).dropna().to_numpy(), test / train)


def above(estimate: Estimate, least: float) -> Case:
    """Tell whether the whole confidence interval lies above a value; None if it is on no side."""
    if estimate.low > least:
        return True
    return False if estimate.high < least else None


def reproduced(
    text: str, settings: str, published: Sequence[float], ours: Sequence[Estimate]
) -> Claim:
    """Return the claim that accuracies, in per cent, reach the published ones."""
    cases = [above(own, theirs - MARGIN) for own, theirs in zip(ours, published, strict=True)]
    return Claim(text, settings, figures(published), percentages(ours), cases)


def markdown(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _verdict(claim: Claim) -> str:
    counts, parts = Counter(claim.cases), [f"**{claim.verdict}.**"]
    names = {True: "for", False: "against", None: "open"}
    if said := ", ".join(f"{counts[case]} {name}" for case, name in names.items() if counts[case]):
        parts.append(f"With these settings: {said}." if claim.missing else f"Cases: {said}.")
    if claim.missing or counts[None]:
        parts.append(f"Missing: {claim.missing or claim.lacking}.")
    return " ".join(parts)


def claims_table(claims: Sequence[Claim]) -> str:
    rows = ([c.text, c.settings, c.published, c.ours, _verdict(c)] for c in claims)
    return markdown(["Claim", "Whose settings", "Published", "Ours", "Verdict"], rows)


def tally(claims: Sequence[Claim]) -> str:
    counts = Counter(each.verdict for each in claims)
    if counts[OPEN] == len(claims):
        return f"**None of these {len(claims)} claims is settled by our runs, either way.**"
    parts = [f"{counts[each]} {each.lower()}" for each in (HELD, IN_PART, FAILED)]
    parts.append(f"{counts[OPEN]} are not settled")
    return f"**Of {len(claims)} claims, {listing(parts)}.**"
