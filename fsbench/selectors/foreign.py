"""A user's own estimator or function, as a selector."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any

import numpy as np

from fsbench.core.errors import RunError
from fsbench.core.plugins import Plugin, contained
from fsbench.selectors.base import Selector
from fsbench.selectors.problem import Problem, Ranking

SIZE_PARAMETERS = ("k", "n_features_to_select")
FROM_THE_STUDY = ("groups", "validation", "covariates")


def size_parameter(plugin: Plugin) -> str | None:
    return next((name for name in SIZE_PARAMETERS if name in plugin.defaults), None)


def picks_its_own_set(plugin: Plugin) -> bool:
    return hasattr(plugin.target, "get_support") and not size_parameter(plugin)


class Foreign(Selector):
    """Fits the plug-in, and ranks by whichever importances it offers."""

    estimator: Any = None  # a Plugin
    settings: Mapping[str, Any] = field(default_factory=dict)

    def _rank(self, problem: Problem) -> Ranking:
        plugin, d = self.estimator, problem.X.shape[1]
        size = size_parameter(plugin)
        settings = {**self.settings, **({size: self.k} if size else {})}
        with contained(problem.seed, plugin):
            if plugin.is_function:
                seed = {"random_state": problem.seed} if "random_state" in plugin.defaults else {}
                scores = _call(plugin.target, problem, seed | settings)
                # scikit-learn's score functions give p-values too.
                return _of_function(scores[0] if isinstance(scores, tuple) else scores, d)
            model = plugin.make(settings, problem.seed)
            _call(model.fit, problem, {})
            return _of_estimator(model, d, is_sized=size is not None)


def _call(function: Callable[..., Any], problem: Problem, settings: Mapping[str, Any]) -> Any:
    offered = {name: getattr(problem, name) for name in FROM_THE_STUDY}
    taken = inspect.signature(function).parameters
    extras = {name: v for name, v in offered.items() if name in taken and v is not None}
    return function(problem.X.astype(np.float64), problem.y.copy(), **extras, **settings)


def _checked(scores: Any, d: int) -> np.ndarray:
    scores = np.asarray(scores, dtype=float)
    if scores.shape != (d,):
        raise RunError(f"It gave importances of shape {scores.shape}; give one a feature, {d}.")
    if np.isnan(scores).all():
        raise RunError("Its importances are all NaN, so they rank nothing.")
    return scores


def _of_function(scores: Any, d: int) -> Ranking:
    if scores is None:
        raise RunError("It returned nothing; return one score for each feature.")
    return Ranking(_checked(scores, d))


def _of_estimator(model: Any, d: int, *, is_sized: bool) -> Ranking:
    scores = _importances(model)
    scores = None if scores is None else _checked(scores, d)
    if not hasattr(model, "get_support"):
        if scores is None:
            raise RunError(
                "After fit it has no feature_importances_, scores_, coef_ or get_support; "
                "give it one of them."
            )
        return Ranking(scores)
    is_chosen, support = np.zeros(d, dtype=bool), np.asarray(model.get_support())
    is_chosen[support if len(support) else []] = True
    count = int(is_chosen.sum())
    if not is_sized:
        details = {"support": np.flatnonzero(is_chosen)}
        if scores is not None:
            return Ranking(scores, details=details)
        return Ranking(np.full(d, np.nan), is_chosen, details, chosen=count)
    if scores is None:
        return Ranking(np.full(d, np.nan), is_chosen, chosen=count)
    return Ranking(np.where(is_chosen, scores, np.nan), scores, chosen=count)


def _importances(model: Any) -> Any:
    for name in ("feature_importances_", "scores_"):
        if (scores := getattr(model, name, None)) is not None:
            return scores
    if (weights := getattr(model, "coef_", None)) is not None:
        return np.linalg.norm(np.atleast_2d(weights), axis=0)
    return None
