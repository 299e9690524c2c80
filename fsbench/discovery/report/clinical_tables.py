"""What the report says of a set of predictions: its threshold or risk groups, and calibration."""

from collections.abc import Iterator

import numpy as np

from fsbench.analysis.across_cohorts import SHARED_TRAINING
from fsbench.analysis.correction import Interval
from fsbench.analysis.decisions import counted_rates, with_wilson
from fsbench.core.wording import class_words, counted
from fsbench.data.cohorts.batches import site_words, sites_of
from fsbench.discovery.calibration import IDEALS, SLOPE, calibration_of, held_out
from fsbench.discovery.report.predictions import Predicted
from fsbench.discovery.result import DiscoveryResult
from fsbench.discovery.threshold import OperatingPoint
from fsbench.discovery.validation import Validation
from fsbench.model.transfer.aligning import ASSUMPTION, FEWEST_SAMPLES
from fsbench.outcomes.metrics import Metric
from fsbench.report.document import (
    Block,
    Column,
    Entry,
    Paragraph,
    Table,
    number_column,
    text_column,
)
from fsbench.report.phrases import (
    MISSING,
    metric_heading,
    number,
    p_clause,
    percent,
    score,
    score_span,
    span,
)

WIDEST_RATIO, MOST_KINDS_LISTED = 1e4, 3


def prediction_blocks(found: DiscoveryResult, predicted: Predicted) -> Iterator[Block]:
    """Yield what follows the figure of one set of predictions."""
    yield from _at_threshold(found, predicted)
    yield from _risk_groups(found, predicted)
    if not predicted.validation:
        yield from _calibration(found, predicted)


def ratio_entry(logs: Interval) -> Entry:
    """Return the ratio whose logarithm this is, with its interval."""
    if not np.isfinite(logs.value):
        return Entry(MISSING)
    value, low, high = map(ratio_text, (logs.value, logs.low, logs.high))
    return Entry(value, aside=f"{low} to {high}")


def ratio_text(log: float) -> str:
    if abs(log) > np.log(WIDEST_RATIO):
        return f">{WIDEST_RATIO:,.0f}" if log > 0 else f"<{1 / WIDEST_RATIO:g}"
    ratio = np.exp(log)
    return format(ratio, ".2g" if ratio < 0.1 else ".2f" if ratio < 10 else ",.0f")


def _percent_entry(risk: Interval) -> Entry:
    if np.isnan(risk.value):
        return Entry(MISSING)
    return Entry(percent(risk.value), aside=f"{percent(risk.low)} to {percent(risk.high)}")


def _at_threshold(found: DiscoveryResult, predicted: Predicted) -> Iterator[Block]:
    target, threshold = found.model.target, found.model.pipeline.threshold
    if target.positive is None or threshold is None:
        return
    one, other = (
        class_words(target.class_names[code]) for code in (target.positive, 1 - target.positive)
    )
    questions = [
        f"Sensitivity: {one} recognised",
        f"Specificity: {other} recognised",
        "Positive predictive value",
        "Negative predictive value",
    ]
    notes = [] if predicted.validation else ["The predictive values hold at this prevalence only."]
    if (point := found.operating_point) and not predicted.validation:
        rates = _expected_rates(point)
        measure, level = point.wanted
        notes.insert(
            0,
            f"The threshold was set for a {measure} of {100 * level:g}%. These figures allow for "
            "that, and for the choice of the panel: both were made on some "
            f"{'cohorts' if found.cohorts else 'samples'} and judged on the others.",
        )
    else:
        is_called = found.model.pipeline.decisions(predicted.scores) == target.positive
        rates = counted_rates(predicted.y == target.positive, is_called, predicted.data.units)
    ends = ("" if np.isnan(s.low) else f"{percent(s.low)} to {percent(s.high)}" for s in rates)
    yield Table(
        f"{predicted.title}, at the model's threshold of {threshold:.3g}",
        [text_column("", questions)],
        [
            number_column("%", (percent(s.value) for s in rates)),
            number_column("95% CI", ends),
        ],
        notes,
    )


def _expected_rates(point: OperatingPoint) -> list[Interval]:
    """Return the two estimates, and the predictive values that follow from them."""
    data, (sensitivity, specificity) = point.procedure.data, point.estimates.values()
    prevalence = np.mean(data.y == data.target.positive)
    right = np.array([sensitivity.value * prevalence, specificity.value * (1 - prevalence)])
    called = right + np.array([1 - prevalence, prevalence]) - right[::-1]
    values = [
        with_wilson(hits / calls if calls else np.nan, calls * data.units / SHARED_TRAINING)
        for hits, calls in zip(right, called, strict=True)
    ]
    return [sensitivity, specificity, *values]


def _risk_groups(found: DiscoveryResult, predicted: Predicted) -> Iterator[Block]:
    if not (baseline := found.model.pipeline.baseline):
        return
    groups = predicted.risk_groups(baseline)
    each, by = groups.each(), f"Risk by time {baseline.horizon:g} (%)"
    middle, high = baseline.risks(baseline.cut_points)
    notes = []
    if np.isfinite(groups.p_value):
        within = "" if sites_of(groups.data) is None else f" within each {site_words(groups.data)}"
        notes.append(f"The log-rank test{within} gives {p_clause(groups.p_value)}.")
    if not predicted.validation:
        notes += [
            "Each sample helped to train the others' models, so the test and the hazard ratios "
            "take twice the usual variance.",
            f"The middle group starts at a risk of {middle:.1%} and the high one at {high:.1%}. "
            "These cut-points are the thirds of the training samples, and hold for every cohort.",
            "The observed risk is Kaplan and Meier's; brackets hold 95% confidence intervals.",
        ]
    ratios = [ratio_entry(g.log_hazard_ratio) if g.log_hazard_ratio else Entry("1") for g in each]
    yield Table(
        f"{predicted.title}, by risk group",
        [text_column("Group", (group.name for group in each))],
        [
            number_column("Samples", (f"{len(group.y):,}" for group in each)),
            number_column("Events", (f"{group.y['event'].sum():,}" for group in each)),
            number_column("Predicted", (percent(group.predicted) for group in each), by),
            Column("Observed", [_percent_entry(group.observed) for group in each], by),
            Column("Hazard ratio", ratios),
        ],
        notes,
        is_whole=True,
    )


def _calibration(found: DiscoveryResult, predicted: Predicted) -> Iterator[Block]:
    """Yield the calibration out of fold. Its slope is from before the correction made it 1."""
    procedure, model, data = found.procedure, found.model, found.data
    own = held_out(data, procedure.chosen.evaluations)
    before = dict(calibration_of(model, data, own.scores, own.rows, SHARED_TRAINING))
    after = dict(calibration_of(model, data, predicted.scores, np.concatenate(predicted.rows)))
    if SLOPE not in before or np.isnan(before[SLOPE].value):
        return
    scores, factor = data.outcome.words.linear_predictor, procedure.calibration.slope
    text = f"Out of fold, the calibration slope was {_stated(before[SLOPE])}, where 1 is ideal"
    if round(factor, 2) != 1:
        text += (
            f". To correct that, the model's {scores} were "
            f"{'shrunk' if factor < 1 else 'stretched'} by a factor of {factor:.2f}, as they "
            "are in the figure"
        )
    for metric, level in after.items():
        if metric != SLOPE and np.isfinite(level.value):
            text += f". The {metric.title} is {_stated(level)}, where {IDEALS[metric]:g} is ideal"
    yield Paragraph(f"{text}. Only another cohort can test the calibration.")


def _stated(interval: Interval) -> str:
    spec = "z.2f" if interval.high - interval.low > 0.05 else ".2g"
    return f"{number(interval.value, spec)} ({span(interval.low, interval.high, spec)})"


def validation_table(found: DiscoveryResult, validation: Validation) -> Table:
    """Return the validation cohort's ranking and calibration, as it is and aligned."""
    metric, cohort = found.procedure.metric, validation.cohort
    versions = {"As it is": validation}
    notes = [
        "Ranking asks only for the samples' order, and calibration for the right level and spread; "
        "brackets hold 95% confidence intervals."
    ]
    if validation.withheld:
        notes.append(f"{validation.screened.unfit_samples()}. They are withheld, as by predict.")
    if validation.aligned:
        versions["Aligned"] = validation.aligned
        notes.append(
            "Aligned, its features are first put on the training cohort's centre and spread, "
            f"without labels, as by predict --align. {ASSUMPTION}"
        )
    else:
        notes.append(f"It has too few usable samples to be aligned, which takes {FEWEST_SAMPLES}.")
    notes.append("Where it ranks well but is ill calibrated, fsbench recalibrate can mend that.")
    cells = {heading: dict(_validation_cells(each, metric)) for heading, each in versions.items()}
    rows = [*cells[max(cells, key=lambda heading: len(cells[heading]))]]
    ideals = {metric_heading(each): f"{ideal:g}" for each, ideal in IDEALS.items()}
    kinds = [f"{count:,} {kind}" for kind, count in cohort.outcome.kinds(cohort.target).items()]
    headings = [kind if rows[at - 1][0] != kind else "" for at, (kind, _) in enumerate(rows)]
    return Table(
        f"On {cohort.name}: {counted(cohort.shape[0], 'sample')}"
        + (f" ({', '.join(kinds)})" if 0 < len(kinds) <= MOST_KINDS_LISTED else ""),
        [text_column("", headings), text_column("", (name for _, name in rows))],
        [
            number_column("Ideal", (ideals.get(name, "") for _, name in rows)),
            *(
                Column(h, [own.get(row, Entry(MISSING)) for row in rows])
                for h, own in cells.items()
            ),
        ],
        notes,
        is_whole=True,
    )


def _validation_cells(
    validation: Validation, main: Metric
) -> Iterator[tuple[tuple[str, str], Entry]]:
    """Yield each row's kind and name, with its entry."""

    def entry(own: Interval, metric: Metric, sign: str = "") -> Entry:
        if not np.isfinite(own.value):
            return Entry(MISSING)
        ends = score_span(own.low, own.high, metric, sign)
        return Entry(score(own.value, metric, sign), aside=ends)

    yield ("Samples", "Scored"), Entry(f"{len(validation.rows):,}")
    yield ("Samples", "Withheld"), Entry(f"{validation.withheld:,}")
    parts = {
        "Ranking": [validation.ranking],
        "Calibration": validation.calibration,
        "Both": validation.overall,
    }
    for kind, part in parts.items():
        for metric, own in part:
            yield (kind, metric_heading(metric)), entry(own, metric)
    if pair := validation.against_covariates(main):
        yield ("Covariates", f"{metric_heading(main)}, alone"), entry(pair[0], main)
        yield ("Covariates", "The panel's gain"), entry(pair[1], main, "+")
