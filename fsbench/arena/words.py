"""What the arena's report says in sentences."""

import math
from collections.abc import Sequence

from fsbench.analysis.statistics import Estimate
from fsbench.arena.board import Board, ranked_entrants
from fsbench.arena.entrants import Arena, Entrant
from fsbench.arena.tables import TOO_FEW, board_name, has_too_few_tasks
from fsbench.core.grouping import grouped
from fsbench.core.wording import counted
from fsbench.pipeline.predictors.registry import PREDICTORS
from fsbench.report.comparison.methods_text import preprocessing_sentence
from fsbench.report.document import Section
from fsbench.report.phrases import listing, number, sentence, span
from fsbench.study.plan.panel_rules import EVERYTHING, RANDOM_PANELS
from fsbench.study.spec.parameter_text import labels
from fsbench.study.spec.parameters import flattened
from fsbench.study.spec.study import Study

MOST_NAMED = 6


def findings(arena: Arena, whole: Board, tracks: Sequence[Board]) -> list[Section]:
    sections = [("The field", [_standing(board) for board in (whole, *tracks)])]
    for label in dict.fromkeys(each.label for each in arena.entrants if each.is_new):
        if lines := _newcomer(label, whole, tracks):
            sections.append((label, lines + _unplayed(label, arena)))
    if lines := _omissions(arena):
        sections.append(("Missing", lines))
    return sections


def _standing(board: Board) -> str:
    field = [place for place in board.places if place.in_field]
    selectors = [place for place in field if place.label != EVERYTHING] or field
    if has_too_few_tasks(board):
        verdict = "There are too few tasks to show a lead"
    elif ahead := [place.label for place in selectors if place.is_ahead]:
        verdict = f"Ahead of {board.reference}: {listing(ahead)}"
    else:
        verdict = f"None is shown to be ahead of {board.reference}"
    return f"{board_name(board)}: {selectors[0].label} has the best rating. {verdict}."


def _against(lead: Estimate, other: str) -> str:
    interval = f"95% CI {span(lead.low, lead.high, 'z.0f')}"
    doubt = f"{TOO_FEW} for an interval" if math.isnan(lead.low) else interval
    return f"{number(lead.value, '+z.0f')} rating points against {other} ({doubt})."


def _newcomer(label: str, whole: Board, tracks: Sequence[Board]) -> list[str]:
    """Return its standing, among all selectors on the tasks that it played."""
    if label not in whole.rows:
        return []
    board = whole.played_by(label) if label in whole.newcomers else whole
    place = board.place_of(label)
    assert place
    tasks = counted(len(board.tasks), "task")
    lines = [
        f"Place {place.place} of {len(board.places)} in {board_name(board).lower()}, with a rating "
        f"of {place.rating.value:.0f} on {tasks}."
    ]
    rivals = (each.label for each in board.places if each.label not in (label, EVERYTHING))
    others = dict.fromkeys([board.reference, next(rivals, label)])
    lines += [
        _against(board.lead(label, other), other)
        for other in others
        if other != label and other in board.rows
    ]
    parts = [b.played_by(label) if label in b.newcomers else b for b in tracks]
    if places := [f"{p.place} ({b.title})" for b in parts if (p := b.place_of(label))]:
        lines.append(f"Its place by track: {listing(places)}.")
    if any(each.spec.selector.tuning for each in board.rows[label]):
        lines.append("It alone was tuned: its rivals ran at their defaults.")
    return lines


def _unplayed(label: str, arena: Arena) -> list[str]:
    """Return a line on the kinds of outcome that a selector does not take."""
    own = [each for each in arena.entrants if each.label == label]
    taken = dict.fromkeys(each.task.outcome for each in own if each not in arena.excused)
    tasks = dict.fromkeys(each.task for each in arena.entrants if each.task.outcome not in taken)
    if not tasks:
        return []
    kinds = listing((task.outcome for task in tasks), "or")
    lines = [f"It takes no {kinds} outcome, so it did not play {counted(len(tasks), 'task')}."]
    if excused := [each for each in own if each in arena.excused]:
        lines += [
            sentence(
                f"That is inferred from errors, as on {excused[0].data}: {excused[0].failure}"
            ),
            f"If it is meant, give the selector the attribute outcomes = {list(taken)}.",
        ]
    return lines


def _omissions(arena: Arena) -> list[str]:
    lines = []
    failed = (e for e in arena.entrants if e.failure and not (e.is_new and e in arena.excused))
    for label, same in grouped(failed, lambda each: each.label).items():
        sets = listing((each.data for each in same), most=MOST_NAMED)
        lines.append(sentence(f"{label} failed on {sets}. On {same[0].data}: {same[0].failure}"))
    ranked = {each.task for each in ranked_entrants(arena)}
    if absent := [e for e in arena.entrants if e.task in ranked and not (e.result or e.failure)]:
        names = listing((each.label for each in absent), most=MOST_NAMED)
        sets = listing((each.data for each in absent), most=MOST_NAMED)
        lines.append(f"No shipped score holds for {names} on {sets}.")
    if unranked := [each.data for each in arena.entrants if each.task not in ranked]:
        lines.append(f"Not ranked, since most selectors have no score there: {listing(unranked)}.")
    if arena.not_run:
        lines.append(f"Could not be fetched: {listing(arena.not_run)}.")
    return lines


def protocol(arena: Arena, whole: Board) -> list[str]:
    """Return the paragraphs that describe the protocol."""
    study, entrants, paragraphs = arena.study, ranked_entrants(arena), []
    if whole.sizes:
        paragraphs.append(_prediction(study, whole))
    if any(each.task.trials for each in entrants):
        paragraphs.append(
            f"On the truth track each of {counted(study.repeats, 'trial')} has a fresh table from "
            "a generator, or a fresh outcome planted in a real table. A selector gets all rows, "
            "and picks as many features as are true. Its score is the proportion of them that it "
            "found. That is recovery, which is never averaged or rated together with prediction."
        )
    paragraphs.append(
        "Two selectors play a game on each split, at each K and with each predictor, and every "
        "task weighs the same. A failure loses. Ratings are those of Bradley and Terry's model, on "
        "Elo's scale: a lead of 100 points wins 64% of the games. Tasks that share a table or a "
        "generator are one source, and errors come from a jackknife that leaves out one source at "
        "a time. Confidence intervals and p-values are Student's, with Šidák's adjustment for all "
        "rows of the field. They are withheld where even a sign test could not reject with so few "
        "sources. The field is rated among itself, and a newcomer against the field on the tasks "
        "that it played. A gap is the mean over the tasks of the difference in score. "
        "Stability is Nogueira's: 1 if the splits' panels are the same, and 0 for random ones. "
        "Time is the median over the tasks of the seconds that one split's fits take."
    )
    if shortened := [place.label for place in whole.places if place.shortened]:
        paragraphs.append(
            f"The study adjusts {listing(shortened)} on some tasks. The column `shortcuts` of the "
            "CSV has every such value."
        )
    elif study.arena.version:
        paragraphs.append("Every selector of the field runs in full, at its defaults.")
    return [*paragraphs, _machines(arena)]


def _prediction(study: Study, whole: Board) -> str:
    names = dict.fromkeys(name for each in whole.entrants for name in each.predictors)
    predictors = listing(PREDICTORS[name].about if name in PREDICTORS else name for name in names)
    values = flattened(study.set).items()
    if settings := labels({key: v for key, v in values if key.partition(".")[0] in names}):
        predictors += f" ({', '.join(settings)})"
    sentences = [
        f"Each data set was split {counted(study.repeats, 'time')} with seed {study.seed}, and "
        "every selector saw the same splits.",
        preprocessing_sentence(study.prepare) if study.prepare else "",
        f"The top {listing(whole.sizes, 'or')} features of each split, up to half of all, were "
        f"used to train {predictors}, and scored on its test rows. The random control is the mean "
        f"of {RANDOM_PANELS} panels.",
    ]
    if most := study.arena.most_training_rows:
        sentences.append(f"Larger sets were sampled to {2 * most:,} rows, of which {most:,} train.")
    return " ".join(filter(None, sentences))


def _machines(arena: Arena) -> str:
    sources = grouped(arena.entrants, lambda e: "Shipped" if e.is_shipped else "Computed here")
    machines = {
        how: "; ".join(dict.fromkeys(each.result.made_by for each in same if each.result))
        for how, same in sources.items()
    }
    said = [f"{how}: {names}." for how, names in machines.items() if names]
    return " ".join([*said, "Times compare only on one machine."])


def citation(study: Study, version: str) -> str:
    return (
        f"Cite this as the fsbench arena, version {study.arena.version} "
        f"(fsbench {version}), with the software's CITATION.cff. The version stands for the "
        "tasks, the splits and the predictors. Ratings compare only within one version and one "
        "release of fsbench. `fsbench run arena --method my_file:my_function` rates your own "
        "selector. In a clone, `python -m benchmarks arena --afresh` computes every score again."
    )


def data_lines(arena: Arena) -> list[str]:
    def line(entrant: Entrant) -> str:
        task, data = entrant.task, entrant.task.experiment.data
        parts = [task.track, f"{data.shape[0]:,} × {data.shape[1]:,}"]
        if data.class_names:
            parts.append(f"{len(data.class_names)} classes")
        if not task.trials:
            parts.append(f"split {task.experiment.protocol.proportions}")
        parts.append(entrant.metric.title)
        return sentence(f"{task.name}: {'; '.join(filter(None, parts))}. {data.credit}")

    by_task = grouped(ranked_entrants(arena), lambda each: each.task)
    return [line(same[0]) for same in by_task.values()]
