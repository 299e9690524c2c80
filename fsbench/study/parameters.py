"""Which parameters each method and classifier of a study gets."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from fsbench.core.errors import InputError, unknown
from fsbench.core.parameters import checked
from fsbench.core.text import folded
from fsbench.predictors.registry import PREDICTORS
from fsbench.study.cuts import EVERYTHING
from fsbench.study.descriptions import Method, canonical_name, describe
from fsbench.study.parameter_text import labels
from fsbench.study.spec import MethodSpec, Study

BASELINES = ("anova", "random", EVERYTHING)
MAX_ROWS = "max_rows"  # every method takes it: select on at most this many training rows


@dataclass(frozen=True)
class Setting:
    """A method with the parameters that the user chose for it."""

    method: Method
    chosen: Mapping[str, Any]
    preset: str | None
    variant: str | None  # None: label it by what differs from the default


def method_settings(study: Study) -> list[Setting]:
    specs = list(study.methods)
    if study.baselines:
        named = {canonical_name(spec.name) for spec in specs}
        specs += [MethodSpec(name=name) for name in BASELINES if name not in named]
    methods = [describe(spec.name) for spec in specs]
    for key in (*flattened(study.set), *study.sweep):
        _require_known(key, methods)
    if study.preset and not any(study.preset in method.presets for method in methods):
        raise unknown("preset", study.preset, {p for method in methods for p in method.presets})
    settings = []
    for spec, method in zip(specs, methods, strict=True):
        own = spec.model_extra or {}
        for key in own:
            _require_known(f"{method.name}.{key}", [method])
        if spec.preset and spec.preset not in method.presets:
            raise unknown(f"preset of {method.name}", spec.preset, method.presets)
        preset = spec.preset or (study.preset if study.preset in method.presets else None)
        chosen = {**own, **applicable(study.set, method)}
        swept = applicable(study.sweep, method)
        for values in product(*swept.values()):
            point = dict(zip(swept, values, strict=True))
            variant = spec.variant and " ".join([spec.variant, *labels(point)])
            settings.append(Setting(method, chosen | point, preset, variant))
    return settings


def predictor_settings(study: Study, name: str) -> dict[str, Any]:
    scoped = {key.partition(".")[::2]: value for key, value in flattened(study.set).items()}
    chosen = {key: value for (scope, key), value in scoped.items() if scope == name}
    return checked(PREDICTORS[name], chosen)


def flattened(values: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads `sabce.epochs = 5` as a table within a table."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        inner = {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else None
        flat |= inner or {key: value}
    return flat


def applicable(values: Mapping[str, Any], method: Method) -> dict[str, Any]:
    """The values for this method: the unscoped ones that it has, then those scoped to it."""
    found = {}
    for key, value in sorted(flattened(values).items(), key=lambda item: "." in item[0]):
        scope, name = _split(key)
        if (not scope or _is_scope_of(scope, method)) and name in (*method.defaults, MAX_ROWS):
            is_text = isinstance(method.defaults.get(name), str)
            means_none = value in ("auto", "none", "None") and not is_text
            found[name] = None if means_none else value
    return found


def canonical(value: Any) -> Any:
    """One spelling for equal values, such as 1, 1.0 and [1]."""
    if isinstance(value, Mapping):
        return {name: canonical(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return canonical(value[0]) if len(value) == 1 else [canonical(part) for part in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def differing(values: Mapping[str, Any], usual: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in values.items() if canonical(v) != canonical(usual.get(k))}


def _split(key: str) -> tuple[str, str]:
    scope, _, name = key.rpartition(".")
    return scope, name.replace("-", "_")


def _is_scope_of(scope: str, method: Method) -> bool:
    own_names = (method.name, method.name.rpartition(":")[2])
    return scope in own_names or folded(scope) == method.name


def _require_known(key: str, methods: list[Method]) -> None:
    scope, name = _split(key)
    if scope in PREDICTORS and name in PREDICTORS[scope].defaults():
        return
    in_scope = [method for method in methods if not scope or _is_scope_of(scope, method)]
    if not in_scope and scope in PREDICTORS:
        raise unknown(f"parameter of {scope}", name, PREDICTORS[scope].defaults())
    if not in_scope:
        raise unknown("method of this run", scope, [*(method.name for method in methods), "ann"])
    known = [*(known for method in in_scope for known in method.defaults), MAX_ROWS]
    flag = {"k": "--top", "random_state": "--seed", "seed": "--seed", "device": "--device"}
    if name in flag and name not in known:
        raise InputError(f"{name} is not set as a parameter here; use {flag[name]}.")
    if name not in known:
        owners = ", ".join(dict.fromkeys(method.name for method in in_scope))
        raise unknown(f"parameter of {owners}", name, known)
