"""Which parameters each method and classifier of a study gets."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from fsbench.core.errors import InputError, unknown, warn
from fsbench.core.parameters import checked
from fsbench.core.plugins import Plugin
from fsbench.core.text import folded
from fsbench.pipeline.predictors.registry import PREDICTORS
from fsbench.study.plan.panel_rules import EVERYTHING, RANDOM
from fsbench.study.spec.descriptions import Method, canonical_name, describe, describe_plugin
from fsbench.study.spec.parameter_text import labels
from fsbench.study.spec.study import MethodSpec, Study

BASELINES = ("anova", RANDOM, EVERYTHING)
MAX_ROWS = "max_rows"  # every method takes it: select on at most this many training rows


@dataclass(frozen=True)
class Setting:
    """A method with the parameters that the user chose for it."""

    method: Method
    chosen: Mapping[str, Any]
    preset: str | None
    variant: str | None  # None: label it by what differs from the default
    swept: Mapping[str, Any] = field(default_factory=dict)  # for the predictors, as ann.hidden
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # from the study file


def method_settings(study: Study) -> list[Setting]:
    """Return each method of the study with its parameters, once for each point of a sweep."""
    specs = list(study.methods)
    methods = [
        describe_plugin(study.plugin(spec.name)) if ":" in spec.name else describe(spec.name)
        for spec in specs
    ]
    taken = {
        name for m, spec in zip(methods, specs, strict=True) for name in (m.name, spec.variant)
    }
    reference = [study.reference] if study.reference and study.reference not in taken else []
    baselines = BASELINES if study.baselines else ()
    for name in dict.fromkeys(map(canonical_name, [*reference, *baselines])):
        if name not in taken:
            specs.append(MethodSpec(name=name))
            methods.append(describe(name))
    for key, value in (flattened(study.set) | flattened(study.sweep)).items():
        _require_known(key, value, methods, study.classifiers)
    for_predictors = {
        k: v for k, v in flattened(study.sweep).items() if _predictor_of(k, study.classifiers)
    }
    if study.preset and not any(study.preset in method.presets for method in methods):
        raise unknown("preset", study.preset, {p for method in methods for p in method.presets})
    settings = []
    for spec, method in zip(specs, methods, strict=True):
        own = spec.model_extra or {}
        for key, value in (own | spec.grid).items():
            _require_known(f"{method.name}.{key}", value, [method], ())
        if spec.preset and spec.preset not in method.presets:
            raise unknown(f"preset of {method.name}", spec.preset, method.presets)
        preset = spec.preset or (study.preset if study.preset in method.presets else None)
        chosen = {**own, **applicable(study.set, method)}
        swept = applicable(study.sweep, method) | for_predictors
        grid = _own_grid(spec, method, {*chosen, *swept})
        for values in product(*swept.values()):
            point = dict(zip(swept, values, strict=True))
            variant = spec.variant and " ".join([spec.variant, *labels(point)])
            others = {key: point.pop(key) for key in for_predictors}
            settings.append(Setting(method, chosen | point, preset, variant, others, grid))
    return settings


def _own_grid(spec: MethodSpec, method: Method, fixed: set[str]) -> dict[str, list[Any]]:
    """Return the grid that a study file gives a method, with its values as --set reads them."""
    grid: dict[str, list[Any]] = {}
    for key, values in spec.grid.items():
        name = split_key(key)[1]
        if name in fixed or name == MAX_ROWS:
            raise InputError(f"{name} is fixed for {method.name}, so leave it out of its grid.")
        grid[name] = [applicable({name: value}, method)[name] for value in values]
    return grid


def predictor_name(typed: str) -> str:
    if ":" not in typed and typed.casefold() not in PREDICTORS:
        raise unknown("classifier", typed, PREDICTORS, "Your own is named package.module:Class.")
    return typed if ":" in typed else typed.casefold()


def predictor_defaults(name: str) -> dict[str, Any]:
    return Plugin(name).defaults if ":" in name else PREDICTORS[name].defaults()


def predictor_settings(values: Mapping[str, Any], name: str) -> dict[str, Any]:
    own = {split_key(k)[1]: v for k, v in flattened(values).items() if _predictor_of(k, [name])}
    own = {
        key: None if value in ("auto", "none", "None") and ":" not in name else value
        for key, value in own.items()
    }
    return own if ":" in name else checked(PREDICTORS[name], own)


def _predictor_of(key: str, names: Iterable[str]) -> str | None:
    """Return the one among these predictors that a scoped key sets a parameter of."""
    scope, parameter = split_key(key)
    scoped = (name for name in map(predictor_name, names) if _is_scope_of(scope, name))
    return next((name for name in scoped if parameter in predictor_defaults(name)), None)


def flattened(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values under dotted keys, since TOML reads `sabce.epochs = 5` as a table within
    a table."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        inner = {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else None
        flat |= inner or {key: value}
    return flat


def applicable(values: Mapping[str, Any], method: Method) -> dict[str, Any]:
    """Return the values for this method: the unscoped ones that it has, then those scoped to it."""
    found = {}
    for key, value in sorted(flattened(values).items(), key=lambda item: "." in item[0]):
        scope, name = split_key(key)
        if (not scope or _is_scope_of(scope, method.name)) and name in (*method.defaults, MAX_ROWS):
            is_text = isinstance(method.defaults.get(name), str)
            means_none = value in ("auto", "none", "None") and not is_text
            found[name] = None if means_none else value
    return found


def canonical(value: Any) -> Any:
    """Return one spelling for equal values, such as 1, 1.0 and [1]."""
    if isinstance(value, Mapping):
        return {name: canonical(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return canonical(value[0]) if len(value) == 1 else [canonical(part) for part in value]
    if isinstance(value, float) and math.isnan(value):  # which would differ from itself
        return "nan"
    return int(value) if isinstance(value, float) and value.is_integer() else value


def differing(values: Mapping[str, Any], usual: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in values.items() if canonical(v) != canonical(usual.get(k))}


def split_key(key: str) -> tuple[str, str]:
    """Return the scope and the hyperparameter of a key such as sabce.learning-rate."""
    scope, _, name = key.rpartition(".")
    return scope, name.replace("-", "_")


def _is_scope_of(scope: str, name: str) -> bool:
    return scope in (name, name.rpartition(":")[2]) or folded(scope) == name


def _require_known(key: str, value: Any, methods: list[Method], predictors: Sequence[str]) -> None:
    scope, name = split_key(key)
    try:
        json.dumps(value)
    except TypeError:
        raise InputError(
            f"Parameter {name} is {value}; give a number, a list, or text in quotes."
        ) from None
    in_scope = [method for method in methods if not scope or _is_scope_of(scope, method.name)]
    if _predictor_of(key, predictors):
        return
    if (unused := _predictor_of(key, PREDICTORS)) and not any(name in m.defaults for m in in_scope):
        warn(f"{key} has no effect, since {unused} is not among the classifiers.")
        return
    for predictor in () if in_scope else (*map(predictor_name, predictors), *PREDICTORS):
        if _is_scope_of(scope, predictor):
            raise unknown(f"parameter of {scope}", name, predictor_defaults(predictor))
    if not in_scope:
        raise unknown("method of this run", scope, [*(m.name for m in methods), *predictors])
    known = [*(known for method in in_scope for known in method.defaults), MAX_ROWS]
    flag = {
        "k": "--top",
        "random_state": "--seed",
        "seed": "--seed",
        "device": "--device",
        "fdr": "--fdr",
    }
    if name in flag and name not in known:
        raise InputError(f"{name} is not set as a parameter here; use {flag[name]}.")
    if name not in known:
        owners = ", ".join(dict.fromkeys(method.name for method in in_scope))
        raise unknown(f"parameter of {owners}", name, known)
