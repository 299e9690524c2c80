"""`fsbench compare`, which takes from the store whatever its options leave unsaid."""

from fsbench.core.errors import FsbenchError, InputError, warn
from fsbench.core.files import runs_folder
from fsbench.core.grouping import grouped
from fsbench.data.options import DataSpec
from fsbench.store.files import Store
from fsbench.study.history import read_history, stored_runs
from fsbench.study.plan import plan_predictors
from fsbench.study.pools.resources import Resources
from fsbench.study.results import Results, Run
from fsbench.study.runner import Scoring
from fsbench.study.session import gather, open_runner, run_study
from fsbench.study.spec import MethodSpec, Study


def compare_study(study: Study, resources: Resources) -> Results:
    """Of stored runs, only those without any score, and cells asked for by name, are evaluated."""
    if study.data:
        methods = study.methods or (MethodSpec(name="sabce"),)
        return run_study(study.model_copy(update={"methods": methods}), resources)
    fits, evaluations = read_history(Store(runs_folder()))
    fits = [fit for fit in fits if fit.context.source and fit.context.seed == study.seed]
    if not fits:
        raise InputError("Nothing is stored for this seed yet; give --method and --data.")
    by_data = grouped(fits, lambda fit: fit.context.data)
    if study.methods:
        data = tuple(DataSpec(**same[-1].context.source or {}) for same in by_data.values())
        return run_study(study.model_copy(update={"data": data}), resources)
    if study.set or study.sweep or study.preset or study.tune or study.train_share:
        raise InputError("Stored runs are reported as they are; to change them, give --method.")
    runs: list[Run] = []
    unscored, not_run = [], {}
    for name, same in by_data.items():
        try:
            subject, found = stored_runs(study, same, evaluations)
        except FsbenchError as error:
            not_run[name] = str(error)
            warn(f"{name} is left out: {error}")
            continue
        predictors = plan_predictors(study, subject.data)
        runs += found
        unscored += [Scoring(run, subject, predictors) for run in found if not run.evaluations]
    if not runs:
        raise InputError("None of the stored data sets can be read; see the warnings above.")
    with open_runner(resources) as runner:
        scored = iter(runner.evaluate(unscored))
    return gather(study, [run if run.evaluations else next(scored) for run in runs], not_run)
