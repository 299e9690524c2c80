"""The methods paragraph, for a user to adapt, and the footnote on versions and devices."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from fsbench.analysis.cells import Cell
from fsbench.analysis.comparisons import pairs_rows
from fsbench.analysis.outline import Outline, distinct
from fsbench.core.grouping import grouped, partition
from fsbench.pipeline.predictors.registry import PREDICTORS
from fsbench.pipeline.steps.registry import step_phrase
from fsbench.report.comparison.data_facts import data_facts
from fsbench.report.comparison.tuning_text import Tuning, tuning_sentences, tunings
from fsbench.report.document import Block, Bullets, Command, Heading, Paragraph
from fsbench.report.phrases import classifier_name, listing, sentence
from fsbench.study.plan.panel_rules import RANDOM_PANELS, RandomPanels
from fsbench.study.results import Results, Run

NOT_VERSIONS = ("device", "hardware", "step")
NOT_HYPERPARAMETERS = ("k", "random_state", "device")
MOST_VALUES = 4


def provenance(results: Results) -> str:
    """Return the seed, devices and versions behind the stored cells, which may be of several
    ages."""
    environments = [
        part.environment for run in results.runs for part in run.parts if part.environment
    ]
    seeds = listing(sorted({run.protocol.seed for run in results.runs} or {results.seed}))
    if not environments:
        return f"Seed {seeds}."
    devices = sorted(set(map(_device, environments)))
    versions = [
        f"{name} {'/'.join(sorted({it[name] for it in environments if name in it}))}"
        for name in distinct(name for it in environments for name in it)
        if name not in NOT_VERSIONS
    ]
    return f"Seed {seeds}. Device: {listing(devices)}. Versions: {', '.join(versions)}."


def _device(environment: Mapping[str, str]) -> str:
    step = environment.get("step") and f"{environment['step']} step"
    details = ", ".join(filter(None, [environment.get("hardware"), step]))
    return environment.get("device", "unknown") + (details and f" ({details})")


def methods_section(
    outline: Outline, command: str, design: str = "", tests: str = ""
) -> list[Block]:
    """Return the methods. `design` and `tests` replace the usual sentences on scoring and tests."""
    blocks: list[Block] = [Heading("Methods")]
    if outline.measured:
        runs = list({id(cell.run): cell.run for cell in outline.measured}.values())
        selectors = partition((c for c in outline.measured if c.is_selection), lambda c: c.label)
        scored = partition((c for c in outline.measured if c.classifiers), lambda c: c.classifiers)
        blocks += [
            Paragraph(f"{_protocol(outline, runs, design)} {_statistics(outline, tests)}"),
            Heading("Data", 3),
            Bullets([data_facts(run).description for run in outline.run_on.values()]),
            Heading("Hyperparameters and citations", 3),
            Bullets([*map(_describe_selector, selectors), *map(_describe_classifier, scored)]),
        ]
    return [*blocks, Heading("To rebuild this report", 3), Command(command)]


def _protocol(outline: Outline, runs: Sequence[Run], design: str) -> str:
    classifiers = listing(
        PREDICTORS[n].about if n in PREDICTORS else n for n in outline.results.classifiers
    )
    features = f"top {listing(outline.sizes, 'or')} features" if outline.sizes else "features"
    sentences = [
        f"Feature selection was evaluated with fsbench on {listing(r.data.name for r in runs)}.",
        *_splitting(outline),
        *(preprocessing_sentence(steps) for steps in {tuple(run.steps) for run in runs} if steps),
    ]
    if design:
        sentences.append(design)
    else:
        sentences.append(
            "Mean imputation, scaling and feature selection were fitted on the training rows of "
            f"each split. That split's {features} were then used to train {classifiers}, and "
            "scored on its test rows."
        )
    sentences += tuning_sentences(outline.measured)
    if any(isinstance(cell.rule, RandomPanels) for cell in outline.cells):
        sentences.append(f"The random control is the mean of {RANDOM_PANELS} panels in each split.")
    shortcuts = ((shortcut, run) for run in runs for shortcut in run.shortcuts)
    for shortcut, pairs in grouped(shortcuts, lambda pair: pair[0]).items():
        labels, names = listing(r.label for _, r in pairs), listing(r.data.name for _, r in pairs)
        sentences.append(sentence(f"A shortcut for {labels} on {names}: {shortcut}"))
    return " ".join([*sentences, provenance(outline.results)])


def _splitting(outline: Outline) -> Iterator[str]:
    """Yield a sentence for each protocol, which names its data sets if there are several."""
    by_protocol = grouped(outline.measured, lambda cell: cell.run.protocol.sentence)
    for template, cells in by_protocol.items():
        repeats = listing(sorted({cell.repeats for cell in cells}), "or")
        text = template.format("once" if repeats == "1" else f"{repeats} times")
        if len(by_protocol) > 1:
            text = f"{text.removesuffix('.')} (for {listing(cell.data for cell in cells)})."
        yield text


def preprocessing_sentence(steps: Sequence[str]) -> str:
    return (
        f"Values were preprocessed by {', and then '.join(map(step_phrase, steps))}, fitted on "
        "training rows only."
    )


def _statistics(outline: Outline, tests: str) -> str:
    if tests:
        text = tests
    elif all(map(pairs_rows, outline.cells)):
        text = (
            "Paired tests and their 95% confidence intervals bootstrap the rows, or groups, of the "
            "one test set."
        )
    elif all(cell.repeats == 1 for cell in outline.cells):
        return "One split gives no confidence interval, paired test or measure of stability."
    else:
        text = (
            "Confidence intervals (95%) and paired tests use the corrected resampled t statistic "
            "(Nadeau and Bengio, 2003), since the splits overlap, and no interval of a proportion "
            "is narrower than Wilson's. Stability is the measure of Nogueira, Sechidis and Brown "
            "(2018)."
        )
        if any(cell.has_predictions for cell in outline.cells):
            text += " The best score was corrected for selection bias (Tsamardinos et al., 2018)."
    text += (
        f" At each panel size every selector was tested against {outline.results.reference}, and "
        "against the best; each of these families of p-values was adjusted (Holm, 1979)."
    )
    if len(outline.independent) > 1:
        text += (
            " Across data sets, the paired differences were tested by Wilcoxon's signed-rank test, "
            "or by the t test where the sets were too few for it, and the mean ranks by Friedman's "
            "and Nemenyi's tests (Demšar, 2006)."
        )
    return text


def _describe_selector(cells: Sequence[Cell]) -> str:
    fitted = (fit.params for cell in cells for fit in cell.selections)
    text = _hyperparameters(fitted, [each for cell in cells for each in tunings(cell)])
    return sentence(f"Selector {cells[0].label}: {text}. {cells[0].run.citation}")


def _describe_classifier(cells: Sequence[Cell]) -> str:
    fits = [each for cell in cells for each in cell.evaluations()]
    text = _hyperparameters(fit.params for fit in fits)
    return f"Classifier {classifier_name(cells[0].classifiers)}: {text}."


def _hyperparameters(fitted: Iterable[Mapping[str, Any]], tuned: Sequence[Tuning] = ()) -> str:
    """Return every value that each hyperparameter took: shape rules and tuning make them vary."""
    pairs = [pair for params in fitted for pair in params.items()]
    pairs += [pair for each in tuned for pair in each["chosen"].items()]
    taken = grouped(pairs, lambda pair: pair[0])
    searched = grouped((pair for each in tuned for pair in each["grid"].items()), lambda p: p[0])
    parts = []
    for name in sorted({*taken, *searched} - {*NOT_HYPERPARAMETERS}):
        values = [_value(value) for _, value in taken.get(name, ())]
        if name in searched:
            grid = listing(_value(value) for _, each in searched[name] for value in each)
            chosen = listing(values or ["the default"], "or")
            parts.append(f"{name} tuned over its default and {grid} (chosen: {chosen})")
        else:
            parts.append(f"{name} = {listing(values, 'or', MOST_VALUES)}")
    return "; ".join(parts) or "default hyperparameters"


def _value(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    return f"{value:.6g}" if isinstance(value, float) else str(value)
