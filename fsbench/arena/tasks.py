"""The arena's tasks: a data set with its track and panel sizes, and what is scored on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fsbench.core.seeds import derive_seed
from fsbench.core.text import folded
from fsbench.data.catalogue.entries import CatalogueEntry, find_entry
from fsbench.data.loading import read_data
from fsbench.data.options import DataSpec
from fsbench.data.split_proportions import SplitProportions
from fsbench.planted.generators import Planting, Trial
from fsbench.planted.trials import Trials, planted_trials, trial_experiments
from fsbench.protocols.splitting import sample_rows
from fsbench.study.plan.planner import experiment_of, load_data, load_experiments
from fsbench.study.plan.run_spec import Experiment
from fsbench.study.spec.study import DEFAULT_TOP, Study

TRUTH = "truth"
PLANTED_FEATURES = 5
PLANTINGS = {
    "linear": Planting(PLANTED_FEATURES, "linear"),
    "nonlinear": Planting(PLANTED_FEATURES, "nonlinear"),
}


@dataclass(frozen=True, eq=False)
class Task:
    """With `trials` a panel is scored by the true features in it, and otherwise by prediction."""

    experiment: Experiment
    track: str
    source: str  # the table or generator behind it; tasks that share one are not independent
    sizes: tuple[int, ...]
    trials: Sequence[Trial] = ()

    @property
    def name(self) -> str:
        return self.experiment.data.name

    @property
    def outcome(self) -> str:
        return self.experiment.data.outcome.name

    @cached_property
    def trial_experiments(self) -> list[Experiment]:
        return trial_experiments(self.experiment, self.trials)


def load_tasks(study: Study) -> tuple[list[Task], dict[str, str]]:
    """Return the tasks, and the reason for each data set that could not be fetched."""
    paths = {}

    def load(spec: DataSpec, study: Study) -> Experiment:
        experiment = _experiment(spec, study)
        paths[experiment] = spec.path
        return experiment

    experiments, not_run = load_experiments(study, load)
    return [_task(each, paths[each], study) for each in experiments], not_run


def track_of(study: Study, *names: str) -> str:
    """Return the kind that lists a data set under any of these names or paths."""
    wanted = set(map(folded, names))
    return next((kind for kind, own in study.kinds.items() if wanted & {*map(folded, own)}), "")


def source_of(path: str) -> str:
    """Return what identifies a task's generator, or the file that holds its features."""
    table = path.partition(":")[2] if _planting(path) else path
    if not (entry := find_entry(table)):
        return table
    hashes = [each for file in entry.files[:1] for each in file.hashes]
    return entry.formula or next(iter(hashes), entry.cache_name)


def _experiment(source: DataSpec, study: Study) -> Experiment:
    signal, _, table = source.path.partition(":")
    if signal in PLANTINGS and table:
        data = replace(read_data(table, source), name=source.path, informative=None)
    else:
        data = load_data(source, study)[0]
    if most := study.arena.most_training_rows:
        # As many rows again are enough to test on, and more would only cost time.
        rows = sample_rows(data.target, np.arange(data.shape[0]), 2 * most, derive_seed("arena"))
        data = data.on_rows(rows) if len(rows) < data.shape[0] and data.groups is None else data
        if data.proportions.train * data.shape[0] > most:
            data = replace(data, proportions=SplitProportions(most / data.shape[0]))
    if _planting(data.name) or _generator(data.name, study):
        return Experiment(data, None, Trials(SplitProportions(1.0), study.seed), study.prepare)
    return experiment_of(data, None if most else source, study)


def _planting(name: str) -> Planting | None:
    signal, _, table = name.partition(":")
    return PLANTINGS.get(signal) if table else None


def _generator(name: str, study: Study) -> CatalogueEntry | None:
    """Return the entry of a generator on the truth track. Elsewhere it is a table like any."""
    entry = find_entry(name) if track_of(study, name) == TRUTH else None
    return entry if entry and entry.formula else None


def _task(experiment: Experiment, path: str, study: Study) -> Task:
    name, d, source = experiment.data.name, experiment.data.shape[1], source_of(path)
    if planting := _planting(name):
        trials = planted_trials(experiment, planting, study.repeats)
    elif entry := _generator(name, study):
        draws = (derive_seed(study.seed, repeat) % 10**9 for repeat in range(study.repeats))
        trials = [_drawn(entry, draw) for draw in draws]
    else:
        # A panel of most of the features is nearly the same whoever chooses it.
        sizes = sorted(size for size in {*(study.top or DEFAULT_TOP)} if 2 * size <= d)
        sizes = sizes or [max(d // 2, 1)]
        return Task(experiment, track_of(study, name, path), source, tuple(sizes))
    return Task(experiment, TRUTH, source, (len(trials[0].features),), trials)


def _drawn(entry: CatalogueEntry, draw: int) -> Trial:
    assert entry.shape
    name = f"{entry.formula}:{entry.shape.samples}x{entry.shape.features}:{draw}"
    data = read_data(name, DataSpec(path=name))
    assert data.informative is not None
    return Trial(data.target, data.informative, list(data.informative[:, None]), 0.0, data.values)
