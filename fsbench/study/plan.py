"""From a study as stated to the runs that it needs."""

from collections.abc import Sequence
from typing import Any

from fsbench.core.errors import InputError, RunError, unknown, warn
from fsbench.core.parameters import checked
from fsbench.core.text import folded
from fsbench.data.dataset import Dataset
from fsbench.data.loading import read_data
from fsbench.data.options import DataSpec
from fsbench.predictors.registry import PREDICTORS
from fsbench.protocols.base import Holdout
from fsbench.protocols.splitting import Shares, Split
from fsbench.study.cuts import cuts_for
from fsbench.study.parameter_text import labels
from fsbench.study.parameters import (
    MAX_ROWS,
    Setting,
    applicable,
    differing,
    method_settings,
    predictor_settings,
)
from fsbench.study.run_spec import PredictorSpec, RunSpec, SelectorSpec, Subject, Tuning
from fsbench.study.spec import DEFAULT_TOP, Adjustment, Study


def plan_study(study: Study, device: str = "cpu") -> tuple[list[RunSpec], dict[str, str]]:
    """The runs, and the reason for each data set that could not be fetched."""
    settings = method_settings(study)
    adjustments = [each for each in study.adjust if each.device in (None, device)]
    subjects: dict[str, Subject] = {}
    not_run = {}
    for source in dict.fromkeys(study.data):
        try:
            subject = load_subject(source, study)
        except RunError as error:
            if len(study.data) == 1:
                raise
            not_run[source.path] = str(error)
            warn(f"{source.path} is not run: {error}")
            continue
        if subjects.setdefault(name := subject.data.name, subject) is not subject:
            raise InputError(f"Two data sets are named {name}; rename one file, or list it once.")
    if not subjects:
        raise RunError("None of the data sets could be fetched; see the warnings above.")
    specs: dict[tuple[str, str, str], RunSpec] = {}
    for name, subject in subjects.items():
        for setting in settings:
            spec, method = plan_run(study, subject, setting, adjustments), setting.method.name
            twin = specs.setdefault((name, method, spec.variant), spec)
            if differing(twin.selector.params, spec.selector.params):
                raise InputError(f"Two runs of {method} have one label; change one's variant.")
    return list(specs.values()), not_run


def load_subject(source: DataSpec, study: Study) -> Subject:
    data = read_data(source.path, source)
    shares = data.shares
    if study.train_share is not None:
        # The validation rows keep their proportion to the test rows.
        validation = shares.validation * (1 - study.train_share) / (1 - shares.train)
        shares = Shares(study.train_share, validation)
    return Subject(data, source, Holdout(shares, study.seed))


def panel_sizes(study: Study, data: Dataset) -> list[int]:
    d = data.X.shape[1]
    if study.top and max(study.top) > d:
        raise InputError(
            f"A panel of {max(study.top)} features was asked for, but {data.name} has only {d}; "
            f"set --top to {d} or less."
        )
    return sorted(set(study.top)) or [size for size in DEFAULT_TOP if size <= d] or [d]


def plan_predictors(study: Study, data: Dataset) -> tuple[PredictorSpec, ...]:
    specs = []
    for name in dict.fromkeys(name.casefold() for name in study.classifiers):
        if name not in PREDICTORS:
            raise unknown("classifier", name, PREDICTORS)
        kind, chosen = PREDICTORS[name], predictor_settings(study, name)
        usual = kind.defaults() | checked(kind, data.params.get(name, {}))
        is_tuned = study.tune and bool(kind.grid.keys() - chosen.keys())
        setting = [f"{name}.{label}" for label in labels(differing(chosen, usual))]
        specs.append(
            PredictorSpec(name, kind(**usual | chosen), is_tuned, ["tuned"] * is_tuned + setting)
        )
    return tuple(specs)


def plan_run(
    study: Study, subject: Subject, setting: Setting, adjustments: Sequence[Adjustment] = ()
) -> RunSpec:
    """Parameters come, weakest first, from the method, the catalogue, the study's adjustments,
    a preset and the user."""
    data, method, shares = subject.data, setting.method, subject.protocol.shares
    catalogued = {**data.params.get(method.family, {}), **data.params.get(method.name, {})}
    usual = method.defaults | applicable(catalogued, method)
    chosen = {**method.presets.get(setting.preset or "", {}), **setting.chosen}
    repeats = study.repeats
    adjusted: dict[str, Any] = {}
    for adjustment in adjustments:
        if _covers(adjustment, data.name, method.name):
            repeats = adjustment.repeats or repeats
            adjusted |= applicable(adjustment.set, method)
    params = usual | adjusted | chosen
    max_rows = _max_rows(params.pop(MAX_ROWS, None), subject.split(0))
    changed = {k: v for k, v in differing(adjusted, usual).items() if k not in (*chosen, MAX_ROWS)}
    shortcuts = ([f"selected on {max_rows:,} rows"] if max_rows else []) + labels(changed)

    grid = {key: values for key, values in method.grid.items() if key not in chosen}
    tuning = Tuning(grid, study.budget) if study.tune and grid else None
    words = [setting.preset, "tuned" if tuning else None, *labels(differing(setting.chosen, usual))]
    words += [f"split={shares}"] * (shares != data.shares)
    own_variant = setting.variant or " ".join(word for word in words if word)
    predictors = plan_predictors(study, data)
    added = [word for predictor in predictors for word in predictor.setting]
    return RunSpec(
        subject,
        repeats,
        SelectorSpec(method, params, max_rows, tuning, own_variant, shortcuts),
        cuts_for(method.name, panel_sizes(study, data), data.X.shape[1]),
        predictors,
        setting.variant or joined_variant(own_variant, added),
    )


def _covers(adjustment: Adjustment, data: str, method: str) -> bool:
    pairs = ((data, adjustment.data), (method, adjustment.methods))
    return all(not names or folded(name) in map(folded, names) for name, names in pairs)


def _max_rows(value: Any, split: Split) -> int | None:
    if value is not None and (not isinstance(value, int) or value < 2):
        raise InputError(f"Parameter {MAX_ROWS} is {value!r}, but it should be 2 or more.")
    return value if value and value < len(split.train) else None


def joined_variant(own_variant: str, added: Sequence[str]) -> str:
    return " ".join(dict.fromkeys([*own_variant.split(), *added]))
