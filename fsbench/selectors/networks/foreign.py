"""A user's own torch module, as a selector."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any

from torch import nn

from fsbench.core.errors import InputError
from fsbench.core.parameters import Positive
from fsbench.core.plugins import Plugin, printing_aside
from fsbench.core.time_limit import time_limit
from fsbench.selectors.foreign import SHAPE, arguments
from fsbench.selectors.networks.selector import ModuleSelector
from fsbench.selectors.problem import Problem, Ranking

TRAINING = ("steps", "batch_size", "learning_rate")


def require_contract(plugin: Plugin) -> None:
    target = plugin.target
    if not inspect.isclass(target):
        raise InputError(
            f"{plugin.name} is a network that is built already; give its class, so that each "
            "repeat builds its own."
        )
    if lacking := [name for name in SHAPE if name not in plugin.defaults]:
        raise InputError(
            f"{plugin.name} has no parameter {lacking[0]}; a network's __init__ takes "
            "n_features and n_outputs."
        )
    if not callable(getattr(target, "scores", None)):
        raise InputError(
            f"{plugin.name} has no scores method; add one that returns a score for each feature."
        )


def training_defaults(plugin: Plugin) -> dict[str, Any]:
    """Return the network's own steps, batch size and learning rate; None leaves one to fsbench."""
    declared = plugin.hyperparameters
    return {name: declared.get(name, getattr(plugin.target, name, None)) for name in TRAINING}


class ForeignModule(ModuleSelector):
    """Trains the plug-in, a subclass of torch.nn.Module."""

    estimator: Any = None  # a Plugin
    settings: Mapping[str, Any] = field(default_factory=dict)  # every hyperparameter
    time_limit: Positive | None = None  # seconds for one fit

    revision = 2

    def _module(self, n_features: int, n_outputs: int, seed: int) -> nn.Module:
        plugin = self.estimator
        offered = {"n_features": n_features, "n_outputs": n_outputs}
        offered |= {name: getattr(self, name) for name in TRAINING if name in plugin.defaults}
        given = arguments(plugin, self.settings, self.k, str(self._device))
        return plugin.make(given | offered, seed)

    def _rank_all(self, problems: Sequence[Problem]) -> list[Ranking]:
        with printing_aside(), time_limit(self.time_limit and self.time_limit * len(problems)):
            return super()._rank_all(problems)
