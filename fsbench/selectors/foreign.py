"""A user's own scikit-learn style estimator, as a selector."""

import inspect
import sys
from collections.abc import Mapping
from dataclasses import field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from fsbench.core.errors import InputError, RunError, unknown
from fsbench.core.seeds import digest_files
from fsbench.selectors.base import Selector
from fsbench.selectors.problem import Problem, Ranking

SIZE_PARAMETERS = ("k", "n_features_to_select")


def import_class(name: str) -> type:
    """The class `package.module:Class`, from the working folder or an installed package."""
    module_name, _, class_name = name.rpartition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = import_module(module_name.removesuffix(".py"))
    except Exception as error:
        raise InputError(
            f"Cannot import {module_name!r} ({type(error).__name__}: {error}); it must be an "
            "installed module or a working Python file in this folder."
        ) from error
    classes = dict(inspect.getmembers(module, inspect.isclass))
    if class_name not in classes:
        raise unknown(f"class in {module_name}", class_name, classes)
    if not hasattr(classes[class_name], "fit"):
        raise InputError(f"{name} has no fit method; see 'Adding a selector' in the manual.")
    return classes[class_name]


def parameter_defaults(cls: type) -> dict[str, Any]:
    named = inspect.signature(cls).parameters.values()
    return {p.name: p.default for p in named if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}


def size_parameter(cls: type) -> str | None:
    return next((name for name in SIZE_PARAMETERS if name in parameter_defaults(cls)), None)


def source_modules(cls: type) -> dict[Path, ModuleType]:
    """The modules of a class, of its bases, and of what they import from beside them, by file."""
    libraries = ("fsbench", "sklearn", *sys.stdlib_module_names)
    bases = [base for base in cls.__mro__[1:] if base.__module__.split(".")[0] not in libraries]
    waiting = [sys.modules[owner.__module__] for owner in (cls, *bases)]
    found: dict[Path, ModuleType] = {}
    while waiting:
        module = waiting.pop()
        if (file := _file_of(module)) and file not in found:
            found[file] = module
            for value in vars(module).values():
                used = inspect.getmodule(value)
                if used and (other := _file_of(used)) and other.parent == file.parent:
                    waiting.append(used)
    return found


def source_revision(cls: type) -> str:
    return digest_files(sorted(source_modules(cls)))


def _file_of(module: ModuleType) -> Path | None:
    file = getattr(module, "__file__", None)
    return Path(file) if file else None


class Foreign(Selector):
    """Fits `estimator(**settings)` and ranks by whichever importances it offers."""

    estimator: Any = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    def _rank(self, problem: Problem) -> Ranking:
        settings, size = dict(self.settings), size_parameter(self.estimator)
        if size:
            settings[size] = self.k
        if "random_state" in parameter_defaults(self.estimator):
            settings.setdefault("random_state", problem.seed)
        model = self.estimator(**settings)
        offered = {"groups": problem.groups, "validation": problem.validation}
        taken = inspect.signature(model.fit).parameters
        extras = {name: v for name, v in offered.items() if name in taken and v is not None}
        model.fit(problem.X.astype(np.float64), problem.y.copy(), **extras)
        return self._ranking_of(model, problem.X.shape[1], is_sized=size is not None)

    def _ranking_of(self, model: Any, d: int, is_sized: bool) -> Ranking:
        scores = _importances(model)
        if scores is not None and scores.shape != (d,):
            raise RunError(f"It gave importances of shape {scores.shape}; give one a feature, {d}.")
        if not hasattr(model, "get_support") or (scores is not None and not is_sized):
            if scores is None:
                raise RunError(
                    "After fit it has no feature_importances_, scores_, coef_ or get_support; "
                    "give it one of them."
                )
            return Ranking(scores)
        is_chosen = np.zeros(d, dtype=bool)
        is_chosen[np.asarray(model.get_support())] = True
        if scores is None:
            return Ranking(np.full(d, np.nan), is_chosen, chosen=int(is_chosen.sum()))
        return Ranking(np.where(is_chosen, scores, np.nan), scores, chosen=int(is_chosen.sum()))


def _importances(model: Any) -> np.ndarray | None:
    for name in ("feature_importances_", "scores_"):
        if (scores := getattr(model, name, None)) is not None:
            return np.asarray(scores, dtype=float)
    if (weights := getattr(model, "coef_", None)) is not None:
        return np.linalg.norm(np.atleast_2d(weights), axis=0)
    return None
