"""Bring the arena's shipped scores up to date: python -m benchmarks arena [--check] [--jobs N]

A score is computed only if its key has changed, as when its selector's revision rose. All other
rows stay as they are. Every fit goes into the store and the file is saved after each track, so the
same command resumes.
"""

import argparse
import math
import os
from collections.abc import Sequence

os.environ.setdefault("OMP_NUM_THREADS", "1")  # before NumPy loads: times are for one core

from fsbench.arena import shipped
from fsbench.arena.entrants import Entrant, plan_arena
from fsbench.arena.running import run_arena
from fsbench.arena.shipped import read_shipped, revisions_of, shipped_text, to_ship
from fsbench.cli.notices import reporting
from fsbench.core.files import write_file
from fsbench.core.grouping import grouped
from fsbench.core.progress import log
from fsbench.core.wording import counted
from fsbench.report.phrases import listing
from fsbench.study.pools.resources import Resources
from fsbench.study.spec.study import Study, make_study
from fsbench.study.spec.study_files import narrowed, read_study


def stale_lines(entrants: Sequence[Entrant]) -> list[str]:
    """Return a line for each selector and cause, on the tasks where no shipped score holds."""
    scores = read_shipped()
    before = {(each.data, each.method): each for each in scores.values()}

    def cause(entrant: Entrant) -> str:
        if not (old := before.get((entrant.data, entrant.method))):
            return "no score"
        if old.revisions != revisions_of(entrant):
            return "a revision rose"
        return "other data, preprocessing or hyperparameters"

    lines, stale = [], (each for each in entrants if each.key not in scores)
    for (method, why), same in grouped(stale, lambda each: (each.method, cause(each))).items():
        known = ((e.spec.repeats, before.get((e.data, method))) for e in same)
        times = [repeats * old.result.seconds for repeats, old in known if old]
        seconds = sum(filter(math.isfinite, times))
        lines.append(
            f"{method}: {why}, on {counted(len(same), 'task')} "
            f"({listing((each.data for each in same), most=4)}); its fits took {seconds:.0f} s."
        )
    return lines


def update_scores(study: Study, resources: Resources, *, afresh: bool = False) -> None:
    """Replace the rows of the study's tasks, with those that still hold copied as they are."""
    arena = run_arena(study, [], resources, {} if afresh else read_shipped())
    failed = [f"{e.label} on {e.data}: {e.failure}" for e in arena.entrants if e.failure]
    for line in [*arena.not_run.values(), *failed]:
        log.info(f"No score: {line}")
    scores = to_ship(arena.entrants)
    tasks = {each.data for each in scores}
    others = [each for each in read_shipped().values() if each.data not in tasks]
    rows = sorted([*others, *scores], key=lambda each: (each.data, each.method))
    write_file(shipped.SCORES, shipped_text(rows))


def main() -> None:
    whole = read_study("arena")
    parser = argparse.ArgumentParser("python -m benchmarks arena")
    parser.add_argument("tracks", nargs="*", default=list(whole.kinds), help="or single tasks")
    parser.add_argument("--check", action="store_true", help="only list the stale scores")
    parser.add_argument("--afresh", action="store_true", help="keep none of the shipped scores")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    with reporting():
        if options.check:
            study = make_study(narrowed(whole, options.tracks, [], None))
            stale = stale_lines(plan_arena(study, []).entrants)
            print("\n".join(stale) or "Every shipped score holds.")
            raise SystemExit(bool(stale))
        for track in options.tracks:
            part = make_study(narrowed(whole, [track], [], None))
            update_scores(part, Resources(device="cpu", jobs=options.jobs), afresh=options.afresh)


if __name__ == "__main__":
    main()
