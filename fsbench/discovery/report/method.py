"""The methods paragraph of `discover`."""

from collections.abc import Iterator

from fsbench import __version__
from fsbench.analysis.correction import MARGIN, NEGLIGIBLE, WIDENING
from fsbench.core.wording import counted
from fsbench.data.cohorts.batches import site_words, sites_of
from fsbench.data.inspection import summary
from fsbench.discovery.near_copies import NEAR_COPY
from fsbench.discovery.report.samples_section import flow
from fsbench.discovery.result import DiscoveryResult
from fsbench.discovery.threshold import wanted_of
from fsbench.pipeline.steps.panel_clr import PanelLogRatios
from fsbench.pipeline.steps.registry import step_phrase
from fsbench.report.document import Table, text_column
from fsbench.report.phrases import listing, sentence, with_unit

FOR_THE_AUTHORS = {
    "Purpose": "Who the model is for, who will use it, and which decision it informs",
    "Participants": "The setting, the centres, the dates, who was eligible, and their treatments",
    "Outcome": "How it was defined and assessed, and whether that was blind to the features",
    "Assay": "How specimens were kept and measured, and whether that was blind to the outcome",
    "Sample size": "How it was arrived at",
    "Fairness": "Which groups of people are few or absent, and how the model does in each",
    "Openness": "Ethical approval, registration, the protocol, funding, and access to the data",
    "Patients": "Whether patients or the public took part in the study's design",
}


def method_paragraph(found: DiscoveryResult) -> str:
    """Return the paragraph, with each item of TRIPOD+AI that software can know."""
    procedure, data, metric = found.procedure, found.data, found.procedure.metric
    prepared = [
        f"{f'Block {block} was' if block else 'Values were'} preprocessed by "
        f"{', and then '.join(map(step_phrase, steps))}"
        for block, steps in zip(data.blocks or [""], found.steps, strict=True)
        if steps
    ]
    splits = procedure.protocol.phrase(len(procedure.chosen.run.splits))
    if data.groups is not None:
        splits += ", with no group on both sides"
    model = data.outcome.words.regression
    if data.covariate_names:
        model += f", which also had {listing(found.model.file.covariate_columns)}"
    penalty = found.model.file.made["penalty"]
    parts = [
        summary(data),
        data.credit,
        flow(data),
        *prepared,
        "Features were standardised, and any missing value that was left took the training mean",
        "Every feature was taken to be known at baseline, before the outcome",
        *_candidates(found, model),
        f"Models were scored by {metric.title} in {splits}",
        "Preprocessing, imputation, scaling and selection were fitted on each fold's training rows",
        _sites(found),
        *_choice(found),
        _estimate(found),
        f"The final model was fitted on all rows, with a ridge penalty of {penalty:.3g}",
        _size(found),
        *_calibration(found),
        _external_validation(found),
        f"Computed by fsbench {__version__} with seed {procedure.protocol.seed}",
    ]
    return " ".join(map(sentence, filter(None, parts)))


def left_to_the_authors() -> Table:
    return Table(
        "What TRIPOD+AI and REMARK also ask, and only you can say",
        [text_column("Topic", FOR_THE_AUTHORS)],
        [text_column("To state", FOR_THE_AUTHORS.values())],
    )


def _candidates(found: DiscoveryResult, model: str) -> Iterator[str]:
    procedure, names = found.procedure, found.data.feature_names
    constraints, runs = procedure.candidates.constraints, procedure.candidates.runs
    if found.is_given:
        yield f"The panel was fixed in advance, with no selection, and its model was {model}"
        return
    yield (
        f"The candidates were {listing(run.title or run.method for run in runs)}, each with panels "
        f"of {listing(rule.size for rule in procedure.chosen.run.rules)} features and {model}"
    )
    if included := constraints.included:
        yield f"Every panel held {listing((names[column] for column in included), most=10)}"
    if excluded := constraints.excluded:
        yield f"No panel could hold {listing((names[column] for column in excluded), most=5)}"


def _choice(found: DiscoveryResult) -> Iterator[str]:
    procedure, chosen = found.procedure, found.procedure.chosen
    if not found.is_given:
        yield (
            "A default candidate was kept unless another was measurably better, and then the "
            f"smallest panel was taken that lost at most {NEGLIGIBLE:g} and was non-inferior, with "
            f"a margin of {MARGIN:g} in a one-sided test at 5%: {chosen.run.method} with "
            f"{counted(chosen.rule.size, 'feature')}, whose cross-validation scored "
            f"{with_unit(procedure.cross_validated(chosen), procedure.metric)}"
        )
        yield chosen.run.citation
    if procedure.form.is_distinct:
        yield (
            f"A feature that correlated with a better one at |r| of {NEAR_COPY:g} or more gave way "
            "to the next, since that was non-inferior too"
        )
    if procedure.form.is_within_panel:
        yield (
            "So that the model needs no other feature, its inputs are not scaled by the whole "
            f"profile, but are {PanelLogRatios.about}"
        )


def _size(found: DiscoveryResult) -> str:
    data, file = found.data, found.model.file
    inputs = len(file.features) + len(file.covariates)
    counts = data.outcome.kinds(data.target) or {"samples": data.shape[0]}
    rarest = min(counts, key=counts.__getitem__)
    each = counts[rarest] / inputs
    return f"For each of its {counted(inputs, 'input')} there were {each:.1f} {rarest}"


def _calibration(found: DiscoveryResult) -> list[str]:
    """Return what the methods paragraph says of the calibration and of the model's output."""
    calibration, words = found.procedure.calibration, found.data.outcome.words
    pipeline, clauses, sentences = found.model.pipeline, [], []
    if round(calibration.slope, 2) != 1:
        clauses.append(
            f"were {'shrunk' if calibration.slope < 1 else 'stretched'} by a factor of "
            f"{calibration.slope:.2g}, which fitted the out-of-fold predictions best and changes "
            "no sample's rank"
        )
    if calibration.proportions is not None:
        clauses.append("assume classes as common as in these samples")
    elif found.procedure.predictor.balanced and words.if_balanced:
        clauses.append(words.if_balanced)
    if clauses:
        sentences.append(f"Its {words.linear_predictor} {', and '.join(clauses)}")
    if wanted := wanted_of(found.procedure.candidates.options):
        sentences.append(
            f"Its threshold of {pipeline.threshold:.3g} was set on the out-of-fold predictions, "
            f"for a {wanted.measure} of {100 * wanted.proportion:g}%"
        )
    elif pipeline.threshold is not None:
        sentences.append(f"It predicts by a threshold of {pipeline.threshold:.3g}")
    if pipeline.baseline:
        sentences.append(
            f"It gives the risk by time {pipeline.baseline.horizon:g} from the baseline "
            "hazard (Kalbfleisch and Prentice's) of the out-of-fold predictions, and a risk "
            "group by the thirds of these samples"
        )
        sentences.append(
            "The calibration slope, and so the risks, and the hazard ratios of features and risk "
            "groups use Efron's rule for tied times. The penalised fits that rank features and "
            "samples use Breslow's"
        )
    return sentences


def _external_validation(found: DiscoveryResult) -> str:
    if not (external := found.validation):
        return "It had no external validation"
    size = counted(external.cohort.shape[0], "sample")
    if external.withheld:
        size += f", of which it withheld {external.withheld:,}"
    return (
        f"It was then externally validated, unchanged, on {external.cohort.name} ({size}), for "
        "ranking and for calibration"
    )


def _sites(found: DiscoveryResult) -> str:
    if sites_of(found.data) is None:
        return ""
    site = site_words(found.data)
    return (
        f"Features were chosen and models were scored within each {site}, and features that only "
        f"marked the {site} were set aside. Weights were fitted with "
        f"an intercept for each {site}, and the model then got one intercept for all samples. This "
        "method was settled on simulations and on one collection of stool samples (crc)"
    )


def _estimate(found: DiscoveryResult) -> str:
    if found.cohorts:
        return (
            "The estimate is a random-effects mean (DerSimonian and Laird, 1986) of the cohorts' "
            "scores, each by the candidate that the other cohorts' scores chose. Its interval "
            "allows for the samples, for the cohorts having trained each other's models, and for "
            "the spread between cohorts"
        )
    return (
        "The estimate and its confidence interval are of this whole procedure, corrected for the "
        f"choice by {len(found.procedure.correction.choices):,} bootstrap samples of the "
        "out-of-fold predictions (Tsamardinos, Greasidou and Borboudakis, 2018). Each "
        "candidate's scores were recentred on its cross-validated score, and the percentiles "
        f"were moved out by a factor of {WIDENING:g}, since the bootstrap refits no model"
    )
