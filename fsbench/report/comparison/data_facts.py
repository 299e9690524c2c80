"""What a report says of a data set, which NAME-repeats.csv keeps for when the data is gone."""

from dataclasses import dataclass

from fsbench.core.wording import counted
from fsbench.data.checks.policy import findings_in
from fsbench.data.cohorts.batches import site_words, sites_of
from fsbench.data.summary import DatasetSummary
from fsbench.report.phrases import data_title, listing, sentence
from fsbench.study.results import Run


@dataclass(frozen=True)
class DataFacts:
    description: str  # for the methods
    findings: list[str]  # of the checks on a user's own table


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DescribedData(DatasetSummary):
    """A data set of which only the size and the description are left."""

    facts: DataFacts


def data_facts(run: Run) -> DataFacts:
    data = run.data
    if isinstance(data, DescribedData):
        return data.facts
    is_own = bool(data.files) or not data.credit  # the catalogue's sets are known to be sound
    findings = findings_in(data) if is_own else []
    return DataFacts(_description(run), [each.message for each in findings])


def _description(run: Run) -> str:
    data, (n, d) = run.data, run.data.shape
    parts = "training:validation:test" if run.proportions.validation else "training:test"
    outcome = data.target.summary() if len(data.y) else "an outcome that was not stored"
    size = f"{counted(n, 'sample')}, {counted(d, 'feature')}"
    text = f"Data set {data_title(data.name)}: {size}, {outcome}"
    if run.protocol.has_own_repeats:
        text += f"; {run.protocol.phrase(len(run.splits))}"
    elif run.proportions.train < 1:
        text += f"; split {run.proportions} ({parts})"
    if data.groups is not None:
        text += ", with no group on both sides"
    if sites_of(data) is not None:
        text += f"; features were chosen within each {site_words(data)}"
    if data.covariate_names:
        text += f"; every classifier also had {listing(data.covariate_names)}"
    return sentence(f"{text}. {data.credit}")
